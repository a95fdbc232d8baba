package main

type launchCommands struct{}
