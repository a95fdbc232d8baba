package main

import (
	"bufio"
	"fmt"
	"os"
	"slices"
	"strings"

	"pentect/bindings"
	"pentect/broker"
	"pentect/broker/store"
	"pentect/internal/fault"
)

type keepCmd struct {
	Names []string `arg:"" optional:"" name:"name" help:"Names that the session has."`
	All   bool     `xor:"how" help:"Keep every name whose value only the session has, except those with a --ttl."`
	Undo  bool     `xor:"how" help:"Give each name the kept value that it had before. A second --undo goes back."`
}

func (*keepCmd) Help() string {
	return `Prints NAME=handle for each. A kept value is in the encrypted store: it survives a restart, and every worktree of the repository has it.

Examples:

    pentect keep API_TOKEN DB_PASSWORD
    pentect keep --all
    pentect keep --undo API_TOKEN`
}

func (c *keepCmd) Run(a *app) error {
	names, err := c.labels()
	if err != nil {
		return err
	}
	client, err := a.Client()
	if err != nil {
		return err
	}
	var entries []broker.Entry
	switch {
	case c.Undo:
		entries, err = client.UndoKeep(names)
	case c.All:
		entries, err = keepAll(client)
	default:
		entries, err = keepNames(client, names)
	}
	if err != nil {
		return err
	}
	return printHandles(entries)
}

func (c *keepCmd) labels() (labels []string, err error) {
	if c.All == (len(c.Names) > 0) {
		return nil, fault.New("keep takes either names or --all", "`pentect keep --help` has examples")
	}
	for _, name := range c.Names {
		label, err := keptName(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	return labels, nil
}

func keptName(arg string) (string, error) {
	ref, err := bindings.ParseRef(arg)
	if err != nil || !ref.IsNamed() || looksLikeToken(arg) {
		return "", fault.New("a kept value goes by its name, never by a handle or the value itself",
			"`pentect env show-bindings` lists the names; echo 'HANDLE' | pentect set --keep NAME gives a handle one")
	}
	return ref.Name, nil
}

func keepAll(client *broker.Client) ([]broker.Entry, error) {
	entries, err := client.List()
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e broker.Entry) bool {
		return !e.SessionOnly || !e.Expires.IsZero() || e.Dir != "" && !store.Within(e.Dir, client.Root)
	})
	if len(entries) == 0 {
		client.Session().Warn("no name has a value that only this session has")
	}
	return keepStored(client, entries, broker.KeepAll)
}

func keepNames(client *broker.Client, names []string) ([]broker.Entry, error) {
	refs := make([]bindings.Ref, len(names))
	for i, name := range names {
		refs[i] = bindings.Named(name)
	}
	entries, err := client.Peek(refs)
	if err != nil {
		return nil, err
	}
	if err := refuseUnkeepable(client, entries); err != nil {
		return nil, err
	}
	for i, entry := range entries {
		if err := entry.Err(refs[i]); err != nil {
			return nil, err
		}
	}
	return keepStored(client, entries, broker.KeepAll)
}

func refuseUnkeepable(client *broker.Client, entries []broker.Entry) error {
	keeping, err := client.Keeping(entries)
	if at := slices.Index(keeping, store.KeptNever); at >= 0 {
		return fault.New("the manifest gives "+entries[at].Name+" its value in another way, so a kept one would not count",
			"declare it with no from, command or value to have it in the store")
	}
	return err
}

// keepFlag is embedded by each command that stores values.
type keepFlag struct {
	Keep *bool `negatable:"" help:"Keep the value in the encrypted store. That is the default for a name that is kept already, or that the manifest declares."`
}

// mode takes whether the command has a --ttl.
func (f keepFlag) mode(expires bool) (broker.KeepMode, error) {
	switch {
	case f.Keep == nil && !expires:
		return broker.KeepUsual, nil
	case f.Keep == nil || !*f.Keep:
		return broker.KeepNone, nil
	case expires:
		return broker.KeepNone, fault.New("a kept value does not expire", "leave out --keep or --ttl")
	}
	return broker.KeepAll, nil
}

// prepareToKeep fails before anything is stored if the names are to be kept, and cannot be.
func prepareToKeep(client *broker.Client, mode broker.KeepMode, names ...string) error {
	if mode == broker.KeepNone {
		return nil
	}
	locations, err := client.Locate(names)
	if err != nil {
		return err
	}
	entries := make([]broker.Entry, len(locations))
	for i, location := range locations {
		entries[i] = broker.Entry{Name: location.Name, Place: location.Place}
	}
	if mode == broker.KeepAll {
		if err := refuseUnkeepable(client, entries); err != nil {
			return err
		}
		return client.UnlockToKeep()
	}
	if !client.KeepsByDefault() || !slices.ContainsFunc(locations, func(l broker.Location) bool { return l.Keeps }) {
		return nil
	}
	return orNoKeep(client.UnlockToKeep())
}

func orNoKeep(err error) error {
	return fault.WithHint(err, strings.TrimSpace(fault.Hint(err)+"\nwith --no-keep, a value is for this session only and needs no store"))
}

// keepStored keeps what a command has just stored, and says what that changes.
func keepStored(client *broker.Client, stored []broker.Entry, mode broker.KeepMode) ([]broker.Entry, error) {
	entries, err := client.KeepStored(stored, mode)
	if mode == broker.KeepUsual {
		err = orNoKeep(err)
	}
	if err != nil {
		return nil, fmt.Errorf("nothing was kept, though the session has it: %w", err)
	}
	var replaced, skipped []string
	for i, entry := range entries {
		isKept := entry.Source == store.SourceKept
		if isKept && entry.Displaced == store.SourceKept { // a value of the session only hides the kept one
			replaced = append(replaced, entry.Name)
		}
		if !isKept && mode == broker.KeepAll {
			skipped = append(skipped, entry.Name)
		}
		if was := stored[i]; isKept && !was.SessionOnly && was.Source != store.SourceKept {
			client.Session().Warn("kept names no longer follow " + asText(was.Source) + "; after an edit there, import it again")
		}
	}
	if len(replaced) > 0 {
		client.Session().Warn("this replaced the kept value of " + listNames(replaced) +
			"; `pentect keep --undo NAME` brings it back, and a --profile holds a second value")
	}
	if len(skipped) > 0 {
		client.Session().Warn("the manifest gives values in another way to " + listNames(skipped) + ", which were not kept")
	}
	return entries, nil
}

// noteSessionOnly says which of the values that were just stored end with the broker.
func noteSessionOnly(client *broker.Client, entries []broker.Entry, mode broker.KeepMode) {
	entries = slices.DeleteFunc(slices.Clone(entries), func(e broker.Entry) bool { return !e.SessionOnly })
	if len(entries) == 0 || !client.KeepsByDefault() {
		return
	}
	var keeping []store.Keeping
	if mode == broker.KeepNone { // any other has kept what is kept by default
		keeping, _ = client.Keeping(entries) // only the note's wording depends on it
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name
	}
	subject, command := names[0]+" lives", "pentect keep "+names[0]
	if len(names) > 1 {
		subject, command = listNames(names)+" live", "pentect keep --all"
	}
	switch {
	case slices.Contains(keeping, store.KeptByDefault):
		fmt.Fprintf(os.Stderr, "pentect: %s only in this session; the next one has the kept value, if there is one\n", subject)
	case entries[0].Expires.IsZero():
		fmt.Fprintf(os.Stderr, "pentect: %s only in this session; `%s` makes that last\n", subject, command)
	}
}

// listNames names only the first few.
func listNames(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func printHandles(entries []broker.Entry) error {
	out := bufio.NewWriter(os.Stdout)
	for _, entry := range entries {
		fmt.Fprintf(out, "%s=%s\n", entry.Name, entry.Handle)
	}
	return out.Flush()
}
