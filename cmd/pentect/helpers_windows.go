package main

type platformCommands struct{}
