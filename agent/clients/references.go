package clients

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pentect/bindings"
	"pentect/broker"
	"pentect/shellhook"
)

var (
	runCommand = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`pentect( +--(profile|session)[ =]\S+)* +run\b`) })
	execFlag   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`--(?:env|secret-stdin|secret-file)[ =]+['"\\]*(?:\w+=)?['"\\]*([\w.-]+)`)
	})
)

// references returns what a command's text seems to refer to. It does not parse, so it
// gives the same answer for the text as the model wrote it and as a client has quoted it.
func references(text string) (refs []bindings.Ref) {
	for match := range bindings.FindHandles([]byte(text)) {
		refs = append(refs, match.Handle.Ref())
	}
	for mention := range shellhook.BindingsIn(text) {
		refs = append(refs, mention.Ref)
	}
	return refs
}

// needsRewriting reports whether a command is to run as under `pentect exec`: it has a reference, or runs a file that has one.
func needsRewriting(text string, client *broker.Client) bool {
	if _, own, found := strings.Cut(text, " && eval "); found && strings.Contains(own, " && pwd -P >") {
		text = "eval " + own // Claude Code first loads a long snapshot of the user's shell
	}
	reach := shellhook.Follow(text, "", nil, shellhook.Here().ForAgent(client))
	return shellhook.Mentions(text) || reach.Refers
}

// grant is the set of values that a sandboxed command may fetch.
type grant []bindings.Ref

// grantFor adds to a command's references the bare names that it gives to `pentect exec`,
// and for `pentect run` those of the manifests.
func grantFor(text string) grant {
	refs := references(text)
	runs := strings.Contains(text, "pentect ") && runCommand().MatchString(text)
	if runs {
		refs = append(refs, broker.AllDeclared)
	}
	if runs || strings.Contains(text, "pentect exec") {
		for _, match := range execFlag().FindAllStringSubmatch(text, -1) {
			if ref, err := bindings.ParseRef(match[1]); err == nil {
				refs = append(refs, ref)
			}
		}
	}
	slices.SortFunc(refs, func(a, b bindings.Ref) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(refs)
}

// name is that of the grant's folder in the relay.
func (g grant) name() string {
	hash := sha256.New()
	for _, ref := range g {
		hash.Write([]byte(ref.String() + " "))
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
