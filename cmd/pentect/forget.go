package main

import (
	"fmt"
	"strings"
)

type forgetCmd struct {
	refArg
}

func (*forgetCmd) Help() string {
	return `A name is dropped alone. A handle is dropped with every name for its value.

Example:

    pentect forget API_TOKEN`
}

func (c *forgetCmd) Run(a *app) error {
	ref, _, err := c.find(a)
	if err != nil {
		return err
	}
	keptBy, err := a.client.Forget(ref)
	if len(keptBy) > 0 {
		a.session.Warn(fmt.Sprintf("the same value is still stored as %s", strings.Join(keptBy, ", ")))
	}
	return err
}
