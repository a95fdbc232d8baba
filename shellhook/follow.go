package shellhook

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Reach is what the files that a text sources or starts have in them.
//
// Only the running script knows these files for sure, and it rewrites each when it gets there. But the script must run under the
// gate for that, so Follow guesses beforehand, and generously: from `. "$(dirname "$0")/lib/$name.sh"` it takes lib/*.sh, and
// looks for that in the script's folder, the working folder, and the folders above them.
type Reach struct {
	// Refers is set if one of the files mentions a reference. See also Place.ForAgent.
	Refers bool
	// Unforeseen is set if it is not clear which file is sourced, filled in by envsubst, or run by xargs or find.
	Unforeseen bool
	// Sourced holds the texts of the files that are read into the text's own shell.
	Sourced []string
}

// Defines reports whether a sourced file may define a function or an alias of that name.
func (r Reach) Defines(name string) bool {
	forms := []string{name + "(", name + " (", "function " + name, name + "="}
	return r.Unforeseen || slices.ContainsFunc(r.Sourced, func(text string) bool {
		return slices.ContainsFunc(forms, func(form string) bool { return strings.Contains(text, form) })
	})
}

// The limits of one Follow. Past them it answers Unforeseen.
const (
	maxFollowedFiles   = 200
	maxFollowedNames   = 2000
	maxFollowedFolders = 32
)

// Follow looks into the files that text may run. path is the text's own file, or "", and args are its arguments.
func Follow(text, path string, args []string, place Place) Reach {
	f := newFollower(place, path)
	f.isTyped = path == ""
	f.reach.Refers = !f.isTyped && place.hasValue(text)
	f.read(text, path, true)
	if f.reach.Unforeseen {
		for _, arg := range args {
			f.open(place.File(arg), true, true) // as for `source "$1"`
		}
	}
	if f.isTyped && len(args) > 1 && textRunsItem(text, "") {
		for _, arg := range args[1:min(len(args), maxFollowedFiles)] {
			f.open(place.File(arg), false, false) // as for sh -c 'bash "$1"' _ FILE
		}
	}
	return f.reach
}

type follower struct {
	place       Place
	reach       Reach
	seen, tried map[string]bool
	runners     runnerContext
	// isTyped is set if the first text is a command, and no file.
	isTyped bool
}

func newFollower(place Place, path string) *follower {
	return &follower{place: place, seen: map[string]bool{filepath.Clean(path): true}, tried: map[string]bool{}}
}

// read goes through a text's words. sameShell is set if it runs in the first text's shell.
func (f *follower) read(text, path string, sameShell bool) {
	text, _, _ = strings.Cut(text, "\x00")
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		words := wordsOf(line)
		for i, word := range words {
			f.noteLauncher(words, i, path, sameShell)
			f.noteRunner(words, i, path)
			f.noteSource(words, i, path)
			switch {
			case i > 0 && (words[i-1] == "source" || words[i-1] == ".") && startsCommand(words[:i-1]):
				found := f.try(word, path, true, sameShell)
				f.reach.Unforeseen = f.reach.Unforeseen || (!found && sameShell)
			case word == "envsubst":
				f.reach.Unforeseen = f.reach.Unforeseen || sameShell
				for _, other := range words {
					f.try(strings.TrimPrefix(other, "<"), path, true, false) // one of them may be the template
				}
			case path == "" && strings.HasPrefix(filepath.Base(word), ".env") && strings.Contains(line, "$("):
				f.try(word, path, true, sameShell) // as in TOKEN=$(grep TOKEN .env | cut -d= -f2)
			case i > 0 && words[i-1] == "cat" && slices.Contains(words[:i], "eval"):
				f.try(word, path, true, sameShell)
			case strings.Contains(word, "/") || hasScriptSuffix(word) || followsShell(words[:i]):
				f.try(word[strings.LastIndexByte(word, '=')+1:], path, false, false)
			case startsCommand(words[:i]) && !strings.ContainsAny(word, "=$*;") && f.isNew(word, ""):
				if program, interpreter := f.place.Shebang(word); len(interpreter) > 0 {
					f.open(program, false, false)
				}
			}
		}
	}
}

const separator = ";"

// wordsOf splits a line roughly. Quotes go, each operator becomes a separator, and $(…) before a slash becomes a variable.
func wordsOf(line string) []string {
	for {
		end := max(strings.LastIndex(line, ")/"), strings.LastIndex(line, `)"/`), strings.LastIndex(line, "`/"), strings.LastIndex(line, "`\"/"))
		start := openingOf(line, end)
		if start < 0 {
			break
		}
		line = line[:start] + "$_" + line[end+1:]
	}
	var spaced strings.Builder
	for _, r := range line {
		switch r {
		case '"', '\'':
		case ';', '&', '|', '(', ')', '`':
			spaced.WriteString(" " + separator + " ")
		default:
			spaced.WriteRune(r)
		}
	}
	return strings.Fields(spaced.String())
}

// openingOf returns where the substitution starts that closes at end, or -1.
func openingOf(line string, end int) int {
	if end < 0 || line[end] == '`' {
		return strings.LastIndexByte(line[:max(0, end)], '`')
	}
	depth := 0
	for at := end; at >= 0; at-- {
		switch line[at] {
		case ')':
			depth++
		case '(':
			depth--
		}
		if depth == 0 {
			return len(strings.TrimSuffix(line[:at], "$"))
		}
	}
	return -1
}

func startsCommand(before []string) bool {
	if len(before) == 0 {
		return true
	}
	last := before[len(before)-1]
	leaders := []string{separator, "{", "!", "and", "builtin", "command", "do", "elif", "else", "eval", "exec", "if", "or", "then", "time", "-c"}
	return slices.Contains(leaders, last) || strings.Contains(last, "=")
}

// followsShell reports whether the next word may be a shell's script, as after `sh -e`.
func followsShell(before []string) bool {
	const maxOptions = 4
	for _, word := range slices.Backward(before[max(0, len(before)-1-maxOptions):]) {
		if !strings.HasPrefix(word, "-") || word == "-c" {
			return strings.HasSuffix(word, "sh") && languageOf(word) != ""
		}
	}
	return false
}

func hasScriptSuffix(name string) bool {
	return slices.Contains([]string{".sh", ".bash", ".zsh", ".fish"}, filepath.Ext(name))
}

func (f *follower) isNew(word, path string) bool {
	key := word + "\x00" + filepath.Dir(path)
	isNew := !f.tried[key] && len(f.tried) < maxFollowedNames
	f.tried[key] = true
	return isNew
}

// try opens the files that a word in the file at from may name. It reports whether the word's meaning is clear.
func (f *follower) try(word, from string, sourced, sameShell bool) bool {
	if word == separator || word == "<" || word == "$" {
		return word == "<" // source <(…) reads no file
	}
	pattern, isExact := patternOf(word)
	hasName := !strings.Contains(filepath.Base(pattern), "*")
	if (!hasName && !hasScriptSuffix(pattern)) || strings.Contains(word, "://") || (!sourced && !f.isNew(word, from)) {
		return false
	}
	var patterns []string
	if filepath.IsAbs(pattern) {
		patterns = []string{pattern}
	} else {
		for _, dir := range []string{f.place.File("."), filepath.Dir(from)} {
			for range 1 + levelsAbove(isExact) {
				patterns, dir = append(patterns, filepath.Join(dir, pattern)), filepath.Join(dir, "..")
			}
		}
		for _, folder := range f.runners.folders {
			patterns = append(patterns, filepath.Join(f.place.File(folder), pattern))
		}
	}
	if sourced && hasName && !strings.Contains(pattern, "/") {
		for _, dir := range filepath.SplitList(f.place.Path) {
			patterns = append(patterns, filepath.Join(dir, pattern))
		}
	}
	found := false
	for _, pattern := range slices.Compact(patterns) {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			f.open(path, sourced, sameShell)
		}
		found = found || len(paths) > 0
		if found && len(f.runners.folders) == 0 {
			break
		}
	}
	return hasName && (found || filepath.IsAbs(pattern)) // a relative name may follow a cd
}

func levelsAbove(isExact bool) int {
	if isExact {
		return 0
	}
	return 3
}

// patternOf turns a word into a glob. The environment fills in what it can. A folder that starts with
// another variable is dropped, and then the pattern is not exact. Any other variable becomes a star.
func patternOf(word string) (pattern string, isExact bool) {
	const hole = "\x00"
	if rest, ok := strings.CutPrefix(word, "~/"); ok {
		word = "$HOME/" + rest
	}
	pattern = os.Expand(word, func(name string) string {
		if value := os.Getenv(name); value != "" && name != "_" && name != "PWD" {
			return value
		}
		return hole
	})
	first, rest, hasFolder := strings.Cut(pattern, "/")
	if hasFolder && strings.Contains(first, hole) {
		return strings.ReplaceAll(rest, hole, "*"), false
	}
	return strings.ReplaceAll(pattern, hole, "*"), true
}

// open reads a file if a shell would.
func (f *follower) open(path string, sourced, sameShell bool) {
	path = filepath.Clean(path)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || f.seen[path] || info.Size() > MaxScriptSize {
		return
	}
	if !sourced && !hasScriptSuffix(path) {
		if _, isShell := FindShell(append(shebangOf(path), path)); !isShell {
			return
		}
	}
	if len(f.seen) > maxFollowedFiles {
		f.reach.Unforeseen = true
		return
	}
	f.seen[path] = true
	content, err := os.ReadFile(path)
	if err != nil {
		return
	}
	text := string(content)
	// The settings that a script loads by itself are its own business.
	isChosen := !sourced || sameShell && f.isTyped
	f.reach.Refers = f.reach.Refers || Mentions(text) || isChosen && f.place.hasValue(text)
	if sameShell {
		f.reach.Sourced = append(f.reach.Sourced, text)
	}
	f.read(text, path, sameShell)
}
