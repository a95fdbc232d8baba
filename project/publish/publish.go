// Package publish keeps an agent from publishing a value that it only meant to mention.
//
// A model takes a handle for a redaction, and quotes it in a note, an example or a commit message. So a value goes into
// a file only where git will not commit it (file.go), into free text only if the user allows it (text.go), and what
// got into a file some other way is stopped at the commit (guard.go, commit.go).
package publish

import (
	"strings"

	"pentect/bindings"
	"pentect/broker"
	"pentect/broker/detect"
	"pentect/broker/store"
)

// AllowCommand returns, in backquotes, the command by which the user lets a value go to a file, or after --tool to a tool.
// It names the session, so that it works in any terminal and folder.
func AllowCommand(session string, words ...string) string {
	command := "pentect --session " + quote(session) + " allow"
	for _, word := range words {
		command += " " + quote(word)
	}
	return "`" + command + "`"
}

func quote(word string) string {
	if bindings.IsName(strings.ReplaceAll(word, "/", "_")) || strings.HasPrefix(word, "--") && bindings.IsName(word[2:]) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// A secret has the reference by which it was named, since a sandbox can fetch it by no other.
type secret struct {
	bindings.Handle
	named bindings.Ref
}

// notAllowed returns the secrets among refs for which the user has not made the allowance.
func notAllowed(client *broker.Client, refs []bindings.Ref, allowance broker.Allowance) (secrets []secret, err error) {
	entries, err := client.Lookup(refs)
	if err != nil {
		return nil, err
	}
	for i, entry := range entries {
		if entry.State != store.Live || entry.Secrecy == detect.Plain {
			continue
		}
		allowance.Handle = bindings.Handle{Label: refs[i].Label(), ID: entry.Handle.ID}
		allowed, err := client.IsAllowed(allowance)
		if err != nil {
			return nil, err
		}
		if !allowed {
			secrets = append(secrets, secret{allowance.Handle, refs[i]})
		}
	}
	return secrets, nil
}
