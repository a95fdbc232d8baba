package shellhook

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pentect/exec/argv"
	"pentect/internal/textfile"
	"pentect/shellhook/taskfile"
)

// The limits of a search for the files that items may name.
const (
	maxItemEntries = 20000
	maxItemFiles   = 2000
	maxItemSize    = 256 << 10
)

// A listing is the files that a find or an ls can print: those at or below its roots whose names match a pattern.
type listing struct {
	roots []string
	name  string
}

// listingFor returns the listing from which a later command takes the files that it runs. lister is the find or ls that makes
// the items. There are no roots if the words do not show which files those are.
func (p Place) listingFor(later argv.Later, lister []string) listing {
	hidesFiles := regexp.MustCompile(`^-([HLPDO]|follow|files0|printf)|\*\*`)
	if len(lister) == 0 || slices.ContainsFunc(lister, hidesFiles.MatchString) || !runsItemItself(later) {
		return listing{}
	}
	l := listing{name: "*"}
	isFind, operands := ProgramName(lister[0]) != "ls", slices.Clone(lister[1:])
	if isFind {
		l.name = requiredName(operands)
		end := slices.IndexFunc(append(operands, "-"), func(word string) bool { return strings.IndexAny(word, `-(!\`) == 0 })
		operands = operands[:end]
	}
	operands = slices.DeleteFunc(operands, func(word string) bool { return strings.HasPrefix(word, "-") })
	if len(operands) == 0 {
		l.roots = []string{p.File(".")}
	}
	for _, operand := range operands {
		paths, _ := filepath.Glob(p.File(operand)) // a malformed pattern, or one with a variable, names nothing
		// ls prints a folder's names without the folder.
		if len(paths) == 0 || !isFind && slices.ContainsFunc(paths, func(path string) bool { return regularFile(path) == "" }) {
			return listing{}
		}
		l.roots = append(l.roots, paths...)
	}
	return l
}

// requiredName returns a pattern that each of find's items matches.
func requiredName(words []string) string {
	at := slices.Index(words, "-name")
	offersChoice := func(word string) bool { return slices.Contains(strings.Fields(`-o -or , ! \! -not`), word) }
	if at < 0 || at+1 == len(words) || slices.ContainsFunc(words[:at], StartsFindCommand) ||
		slices.ContainsFunc(words, offersChoice) || strings.ContainsAny(words[at+1], `[\${`) {
		return "*"
	}
	if at+2 < len(words) && !strings.HasPrefix(words[at+2], "-") {
		return "*" // a rough split may have cut the pattern at a blank
	}
	return words[at+1]
}

// runsItemItself is true for `sh ITEM`, and false where an item only leads to a file, as in `sh ITEM/test` and `make -C ITEM`.
func runsItemItself(later argv.Later) bool {
	leadsOn := func(word string) bool {
		isPart := hasItem(word) && strings.TrimPrefix(word, "./") != item
		return isPart || word == "cd" || word == "env" || word == "xargs" || taskfile.KindOf([]string{word}) != 0
	}
	return later.Dir == "" && !slices.ContainsFunc(wordsWithItems(strings.Join(later.Args, " ")), leadsOn)
}

// listerIn returns the find or ls that makes the items for the launcher at words[i], which are those of line.
func listerIn(line string, words []string, i int) []string {
	if StartsFindCommand(words[i]) {
		for at := i; at >= 0; at-- {
			if words[at] == "find" {
				return words[at:]
			}
		}
		return nil
	}
	const filters = `(?:\|\s*(?:sort|grep|head|tail)\b[^;&|]*)*`
	const start = `(?:^|[;&({]|\b(?:do|then|else|if|time)\s)\s*`
	piped := regexp.MustCompile(start + `((?:ls|find)\s[^;&|]*)` + filters + `\|\s*xargs\s`).FindStringSubmatch(line)
	hasOwnList := regexp.MustCompile(`<| -\w*a|--arg-file`).MatchString(strings.Join(commandAt(words, i), " "))
	if piped == nil || hasOwnList || strings.Count(line, "xargs") > 1 || strings.Contains(piped[1], "-exec") {
		return nil
	}
	return wordsOf(piped[1])
}

// readListing follows each file of a listing. What it cannot see within its limits counts as a reference.
func (f *follower) readListing(l listing, sameShell bool) {
	entries, files := 0, 0
	visit := func(path string, entry fs.DirEntry, err error) error {
		entries++
		if entries > maxItemEntries || files > maxItemFiles || len(f.tried) >= maxFollowedNames {
			f.reach.Refers = true
		}
		matches, _ := filepath.Match(l.name, filepath.Base(path)) // requiredName lets no malformed pattern through
		switch {
		case f.reach.Refers:
			return fs.SkipAll
		case err != nil: // find cannot read it either
		case entry.IsDir() && filepath.Base(filepath.Dir(path))+"/"+entry.Name() == ".git/objects":
			return fs.SkipDir
		case matches && regularFile(path) != "":
			files++
			f.readItem(path, sameShell)
		}
		return nil
	}
	for _, root := range l.roots {
		if info, err := os.Stat(root); err == nil && info.IsDir() {
			root += "/" // it may be a link
		}
		_ = filepath.WalkDir(root, visit) // visit returns no error
	}
}

func (f *follower) readItem(path string, sameShell bool) {
	content, err := textfile.Read(path, maxItemSize)
	text := string(content)
	f.reach.Refers = err != nil || Mentions(text) || f.place.hasValue(text)
	if f.reach.Refers {
		return
	}
	if !hasScriptSuffix(path) {
		absolute, _ := filepath.Abs(path) // without a working folder there is no file to find
		f.reach.Refers = len(f.place.SourceBindings([]string{absolute})) > 0
	}
	if !slices.Contains(sourceSuffixes, filepath.Ext(path)) {
		f.read(text, path, sameShell)
	}
}
