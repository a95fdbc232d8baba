package main

type askCommands struct{}
