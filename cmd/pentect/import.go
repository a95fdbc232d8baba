package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"pentect/bindings"
	"pentect/broker"
	"pentect/broker/store"
	"pentect/internal/fault"
	"pentect/shellhook/wrapper"
)

type importCmd struct {
	Files   []string `arg:"" optional:"" name:"file" help:"Dotenv files, or - for stdin. With no file and no --from-env: .env."`
	FromEnv []string `help:"Store this environment variable. Can be repeated." placeholder:"NAME"`
	ttlFlag
	keepFlag
}

func (*importCmd) Help() string {
	return `Prints NAME=handle for each key. It stores everything or nothing. The names belong to the files' folder and those below it. They follow the files, of which a later one overrides an earlier one: after a key is rotated, added or overridden there, its name gives the new value.

Examples:

    pentect import .env .env.local
    pentect import --profile prod .env.production
    pentect import --keep .env
    pentect import --from-env DEPLOY_TOKEN`
}

func (c *importCmd) Run(a *app) error {
	mode, err := c.mode(c.TTL.Duration > 0)
	if err != nil {
		return err
	}
	items, err := c.variables()
	if err != nil {
		return err
	}
	if len(c.Files) == 0 && len(items) == 0 {
		c.Files = []string{".env"}
	}
	files, err := broker.ReadDotenvs(c.Files)
	defer files.Wipe()
	if err != nil {
		return nothingStored(err)
	}
	client, err := a.Client()
	if err != nil {
		return err
	}
	if err := prepareToKeep(client, mode); err != nil {
		return err
	}
	entries, err := client.Import(files, items, c.TTL.Duration)
	if err != nil {
		return nothingStored(err)
	}
	if len(entries) == 0 {
		client.Session().Warn("there was no key to import")
	}
	warnOfAwkwardNames(client.Session(), entries)
	stored := entries
	entries, err = keepStored(client, stored, mode)
	if err != nil {
		return err
	}
	for i, entry := range entries {
		if entry.Displaced == store.SourceKept && entry.Source == store.SourceKept {
			stored[i].Displaced = "" // keepStored has said so
		}
	}
	warnOfDisplaced(client.Session(), stored)
	noteSessionOnly(client, entries, mode)
	return printHandles(entries)
}

// warnOfDisplaced says which names have another value now, since every terminal of the project gets it.
func warnOfDisplaced(session *broker.Session, entries []broker.Entry) {
	bySource := map[string][]string{}
	for _, entry := range entries {
		if entry.Displaced != "" {
			bySource[entry.Displaced] = append(bySource[entry.Displaced], entry.Name)
		}
	}
	for _, source := range slices.Sorted(maps.Keys(bySource)) {
		session.Warn(fmt.Sprintf("this replaces %s (from %s) for every command of the session; "+
			"to have both, import into a profile, as with `pentect import --profile prod FILE`", strings.Join(bySource[source], ", "), asText(source)))
	}
}

func nothingStored(err error) error {
	return fault.WithHint(err, cmp.Or(fault.Hint(err), "nothing was stored"))
}

func (c *importCmd) variables() (items []broker.Item, err error) {
	for _, name := range c.FromEnv {
		value := os.Getenv(name)
		if !bindings.IsName(name) || (value == "" && wrapper.MayBeValue(name, true)) {
			return nil, fault.New("--from-env takes a variable's name, without a $", "nothing was stored")
		}
		if value == "" {
			return nil, fault.New("the variable "+name+" is not set, or is empty", "export it for this command; nothing was stored")
		}
		items = append(items, broker.Item{Name: name, Value: []byte(value), Source: store.SourceEnvironment})
	}
	return items, nil
}
