package main

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"pentect/bindings"
	"pentect/broker"
	"pentect/broker/detect"
	"pentect/broker/store"
	"pentect/internal/config"
	"pentect/internal/fault"
	"pentect/internal/prompt"
	"pentect/internal/textfile"
	"pentect/project/migrate"
)

type setCmd struct {
	Name string `arg:"" help:"The name, as in API_TOKEN for $$PENTECT_API_TOKEN."`
	ttlFlag
	keepFlag
	Raw bool `help:"Store exactly the bytes given: keep the line ending of a single line, and take a handle in them as text."`
}

type ttlFlag struct {
	TTL config.Duration `help:"How long the name can be used, as in 90s, 15m, 8h or 7d." placeholder:"D"`
}

func (*setCmd) Help() string {
	return `Prints the value's handle.

Examples:

    pentect set --keep API_TOKEN
    gh auth token | pentect set GITHUB_TOKEN --ttl 1h
    pentect set TLS_KEY < server.key`
}

func (c *setCmd) Run(a *app) error {
	if !bindings.IsName(c.Name) || looksLikeToken(c.Name) {
		return fault.New("set takes one name, of letters, digits, '_', '.' and '-', and never the value as an argument",
			"run `pentect set NAME` and type the value, or pipe it in")
	}
	mode, err := c.mode(c.TTL.Duration > 0)
	if err != nil {
		return err
	}
	// The value comes first, since in `pentect exec … | pentect set` the other command may need the terminal.
	value, err := c.readValue()
	if err != nil {
		return err
	}
	defer clear(value)
	client, err := a.Client()
	if err != nil {
		return err
	}
	if err := prepareToKeep(client, mode, c.Name); err != nil {
		return err
	}
	entries, err := client.Put([]broker.Item{{Name: c.Name, Value: value}},
		broker.PutOptions{Source: store.SourceSet, TTL: c.TTL.Duration, Literal: c.Raw})
	if err == nil {
		entries, err = keepStored(client, entries, mode)
	}
	if err != nil {
		return err
	}
	warnOfAwkwardNames(client.Session(), entries)
	warnIfVisible(client.Session(), entries[0])
	noteSessionOnly(client, entries, mode)
	migrate.WarnOfStale(client)
	_, err = fmt.Println(entries[0].Handle)
	return err
}

func warnIfVisible(session *broker.Session, entry broker.Entry) {
	switch entry.Secrecy {
	case detect.Plain:
		session.Warn("this value was declared plain, and stays visible; `pentect plain --undo " + entry.Name + "` hides it")
	case detect.Weak:
		session.Warn("ordinary output has this value too, so it is hidden only beside its name or where it stands as a password")
	case detect.Secret:
	}
}

// looksLikeToken reports whether what was given as a name is rather a secret. Names are shown and logged.
func looksLikeToken(name string) bool {
	const shortestBody = 20
	parts := strings.FieldsFunc(name, func(r rune) bool { return r == '_' || r == '-' || r == '.' })
	isBody := func(part string) bool { return len(part) >= shortestBody && detect.LooksRandom([]byte(part)) }
	return !bindings.IsLabel(name) && slices.ContainsFunc(parts, isBody)
}

func (c *setCmd) readValue() (value []byte, err error) {
	const limit = store.MaxValueSize + len("\r\n")
	if term.IsTerminal(int(os.Stdin.Fd())) {
		value, err = prompt.Secret("Value for "+bindings.Label(c.Name)+" (hidden): ", limit)
		if !c.Raw && bytes.ContainsRune(value, '\n') && !bytes.HasSuffix(value, []byte("\n")) {
			value = append(value, '\n') // Enter ends the last line of a pasted key
		}
	} else {
		value, err = textfile.ReadAll(os.Stdin, limit, "the value")
	}
	if !c.Raw {
		value = withoutEchoedNewline(value)
	}
	if err == nil && len(value) == 0 {
		return nil, fault.New("the value is empty, so nothing was stored", "if a command was to print it, check that the command works")
	}
	return value, err
}

// withoutEchoedNewline drops the line ending that echo puts after a token.
// A value of several lines is a file, and ssh reads no key that has lost its last.
func withoutEchoedNewline(value []byte) []byte {
	line, ended := bytes.CutSuffix(value, []byte("\n"))
	if !ended || bytes.ContainsRune(bytes.TrimRight(line, "\r\n"), '\n') {
		return value
	}
	return bytes.TrimSuffix(line, []byte("\r"))
}

func warnOfAwkwardNames(session *broker.Session, entries []broker.Entry) {
	for _, entry := range entries {
		if variable := entry.Ref().Binding(); bindings.Reserved(variable) {
			session.Warn(fmt.Sprintf("$%s is Pentect's own variable; in a script, refer to %s by its handle", variable, entry.Name))
		} else if strings.HasPrefix(entry.Name, bindings.Prefix) {
			session.Warn(fmt.Sprintf("a binding adds %s to the name, so refer to %s as $%s", bindings.Prefix, entry.Name, variable))
		}
	}
}
