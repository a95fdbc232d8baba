package shellhook

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pentect/exec/argv"
	"pentect/internal/textfile"
	"pentect/shellhook/taskfile"
)

// A launcher such as xargs, find or env -C settles which file its command runs, or where. So Pentect puts itself behind
// the launcher, and prepares the command when it starts:
//
//	find . -exec sh {} ;    starts as    find . -exec pentect __repeat VARIABLE {} ;

const item = string(argv.Unknown)

// PutsOff reports whether a command has a launcher, behind which something may need a value.
func (p Place) PutsOff(args []string) bool {
	return slices.ContainsFunc(argv.LaterCommands(args), func(later argv.Later) bool {
		return runsItem(later) || !later.Wrapped && p.of(later).needsValues(later.Args)
	})
}

// RunsItem reports whether a command has a launcher whose items say which file runs.
func RunsItem(args []string) bool { return slices.ContainsFunc(argv.LaterCommands(args), runsItem) }

// of returns the place of a later command, as far as that is known.
func (p Place) of(later argv.Later) Place {
	if later.Dir != "" && later.Dir != item {
		p.Dir, _ = filepath.Abs(p.File(later.Dir)) // without a working folder there is no file to find
	}
	return p
}

func (p Place) needsValues(args []string) bool {
	if call, isRunner := taskfile.Find(args); isRunner {
		return call.ReadsStdin() || FilesRefer(call.Files(p.File(".")), p)
	}
	if shell, ok := FindShell(args); ok && shell.Source == FromArgument {
		return Follow(args[shell.Operand], "", args[shell.Operand:], p).Refers
	}
	return p.PutsOff(args) || MayNeedGate(args, p) || ReadsCode(args) || len(argv.NamedBindings(args))+len(p.SourceBindings(args)) > 0
}

func hasItem(arg string) bool { return strings.Contains(arg, item) }

func runsItem(later argv.Later) bool {
	at, elsewhere := argv.ProgramAt(later.Args)
	args := later.Args[at:]
	shell, isShell := FindShell(args)
	isMoved := hasItem(later.Dir)
	switch operands := sourceOperands(args); {
	case elsewhere || IsSelf(args[0]), shell.OnlyParses:
		return false
	case hasItem(args[0]), isMoved && strings.Contains(args[0], "/") && !filepath.IsAbs(args[0]):
		return true
	case RunsItem(later.Args): // as for xargs -I{} env -C {} ./test
		return true
	case isShell && shell.Source == FromArgument:
		return textRunsItem(strings.Join(args[shell.Operand:], " "), later.Dir)
	case isShell:
		return shell.Source == FromFile && (isMoved || hasItem(args[shell.Operand]))
	case taskfile.KindOf(args) != 0:
		// The item is an option's value in make -C ITEM, and only a target in make ITEM.
		return isMoved || regexp.MustCompile(` -\S* ?\S*\x00`).MatchString(strings.Join(args, " "))
	case len(operands) > 0 && len(argv.InlineCode(args)) == 0:
		first := slices.IndexFunc(operands, func(arg string) bool { return hasItem(arg) || slices.Contains(sourceSuffixes, filepath.Ext(arg)) })
		return first >= 0 && (isMoved || hasItem(operands[first]))
	}
	return false
}

// textRunsItem is runsItem for a shell's text, in which any variable may hold an item too.
func textRunsItem(text, dir string) bool {
	text = regexp.MustCompile(`\\*\$\{?[\w@]+\}?`).ReplaceAllString(text, item)
	words := wordsOf(strings.ReplaceAll(text, "\n", separator))
	for i, word := range words {
		if word == separator || strings.Contains(word, "=") || !startsCommand(words[:i]) {
			continue
		}
		command := commandAt(words, i)
		if word == "cd" && slices.ContainsFunc(command, hasItem) || runsItem(argv.Later{Args: command, Dir: dir}) {
			return true
		}
	}
	return false
}

// noteLauncher follows the commands of a launcher at words[i]. from is the file that they are in.
func (f *follower) noteLauncher(words []string, i int, from string, sameShell bool) {
	var command []string
	switch {
	case f.reach.Refers:
	case StartsFindCommand(words[i]): // find's parentheses have split its words
		command = append([]string{"find"}, commandAt(words, i)...)
	case slices.Contains([]string{"env", "xargs", "gxargs"}, ProgramName(words[i])):
		command = commandAt(words, i)
	}
	if slices.Contains(command, "-c") { // a shell's text may go on to the end of the line
		rest := strings.Join(words[i+len(commandAt(words, i)):], " ")
		command = append(slices.Clip(command), rest+" ")
	}
	for _, later := range argv.LaterCommands(command) {
		text := strings.ReplaceAll(strings.Join(later.Args, " "), item, "{}")
		if later.Dir != "" && later.Dir != item {
			text = "cd " + later.Dir + separator + text
		}
		if !f.isNew("launches "+text, from) {
			continue
		}
		f.read(text, from, false)
		if runsItem(later) {
			f.reach.Unforeseen = f.reach.Unforeseen || sameShell
			f.searchItems(words, from)
		}
	}
}

// searchItems looks for a reference in the files that an item is likely to name: below the working folder, or one among words.
func (f *follower) searchItems(words []string, from string) {
	const maxFiles, maxSize = 2000, 256 << 10
	folders := f.folders(from)
	for _, word := range words {
		if folder, _ := patternOf(word); folder != "" {
			folders = append(folders, filepath.Clean(f.place.File(folder)))
		}
	}
	files := 0
	for _, folder := range folders {
		if f.reach.Refers || !f.isNew("items in "+folder, "") {
			continue
		}
		for _, path := range taskfile.Below(folder) {
			suffix := filepath.Ext(path)
			isCode := suffix == "" || hasScriptSuffix(path) || slices.Contains(sourceSuffixes, suffix) || filepath.Base(path) == "package.json"
			if isCode && !f.reach.Refers && files < maxFiles {
				files++
				content, _ := textfile.Read(regularFile(path), maxSize) // what cannot be read does not run
				f.reach.Refers = Mentions(string(content))
			}
		}
	}
}
