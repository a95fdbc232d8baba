package main

import (
	"os"
	"path/filepath"

	"pentect/broker/detect"
)

type readCmd struct {
	File string `arg:"" help:"The file. Its name tells the format, and one named like a secret is judged more strictly."`
}

func (*readCmd) Help() string {
	return `Example:

    pentect read .env`
}

func (c *readCmd) Run(a *app) error {
	path, err := filepath.Abs(c.File)
	if err != nil {
		return err
	}
	file, err := os.Open(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	return maskToStdout(a, file, detect.Hint{FileName: path})
}
