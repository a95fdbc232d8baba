package main

import (
	"pentect/project/migrate"
	"pentect/project/supply"
	"pentect/shellhook/wrapper"
)

type runCmd struct{ execCmd }

func (*runCmd) Help() string {
	return `This is exec with every name of the manifests from this folder outwards, each in the variable of its own name. If any has no value, nothing runs, and all such names are listed.

Examples:

    pentect run -- npm start
    pentect run --profile prod -- ./migrate
    pentect run 'psql "$DATABASE_URL" < schema.sql'`
}

func (c *runCmd) Run(a *app) error {
	command, options, err := c.parse("run")
	if err != nil {
		return err
	}
	client, err := a.Client()
	if err != nil {
		return err
	}
	names, err := a.supplier.Names(client)
	if err != nil {
		return err
	}
	ready, unset, err := supply.Ready(client, names)
	if err != nil {
		client.Session().Refused("a reference cannot be injected")
		return err
	}
	migrate.WarnOfStale(client)
	if options.Environ, err = supply.Environ(client, unset); err != nil {
		return err
	}
	for _, name := range ready {
		options.Declared = append(options.Declared, wrapper.Declared{Variable: name.Variable(), Name: name.Label, File: name.File})
	}
	return exit(wrapper.Run(client, command, c.Shell, options))
}
