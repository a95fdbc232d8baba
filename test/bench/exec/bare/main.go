// Bare is the baseline: a Go program that only runs true.
package main

import (
	"os"
	"os/exec"
)

func main() {
	if exec.Command("true").Run() != nil {
		os.Exit(1)
	}
}
