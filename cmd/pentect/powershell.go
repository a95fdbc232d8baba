package main

type powershellCommands struct{}
