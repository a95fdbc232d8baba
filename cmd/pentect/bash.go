package main

type bashCommands struct{}
