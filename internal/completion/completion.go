// Package completion completes Pentect's commands and flags in four shells.
package completion

import (
	"embed"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

//go:embed pentect.*
var scripts embed.FS

// Script returns the text that registers completion in bash, zsh, fish or powershell.
func Script(shell string) ([]byte, error) {
	return scripts.ReadFile("pentect." + strings.Replace(shell, "powershell", "ps1", 1))
}

// Candidates returns what can follow the words that are already typed. The shell filters
// them by the word under the cursor, and offers files if none is left.
func Candidates(node *kong.Node, typed []string) (candidates []string) {
	if slices.Contains(typed, "--") {
		return nil
	}
	for _, word := range typed {
		if at := slices.IndexFunc(node.Children, func(child *kong.Node) bool { return child.Name == word }); at >= 0 {
			node = node.Children[at]
		}
	}
	if node.Passthrough {
		return nil
	}
	for _, flag := range slices.Concat(node.AllFlags(true)...) {
		if len(typed) > 0 && typed[len(typed)-1] == "--"+flag.Name && !flag.IsBool() {
			return choices(flag.Value)
		}
		candidates = append(candidates, "--"+flag.Name)
	}
	for _, child := range node.Children {
		if !child.Hidden {
			candidates = append(candidates, child.Name)
		}
	}
	for _, positional := range node.Positional {
		candidates = append(candidates, choices(positional)...)
	}
	return candidates
}

func choices(value *kong.Value) []string {
	return strings.FieldsFunc(value.Enum, func(r rune) bool { return r == ',' })
}
