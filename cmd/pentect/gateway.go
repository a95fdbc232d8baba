package main

type gatewayCommands struct{}
