//go:build !linux

package headstart

func workAhead() {}
