package shellhook

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pentect/exec"
	"pentect/exec/argv"
	"pentect/internal/envvar"
	"pentect/shellhook/taskfile"
)

// FilesRefer reports whether a task runner's files mention a reference, or start a script or another runner that does.
func FilesRefer(files []taskfile.File, place Place) bool {
	f := newFollower(place, "")
	f.readTasks(files)
	return f.reach.Refers
}

// ScriptsRefer reports whether text starts a script file that mentions a reference.
func ScriptsRefer(text string, place Place) bool {
	f := newFollower(place, "")
	f.runners.ignored = true
	f.read(text, "", false)
	return f.reach.Refers
}

// Starters is a pattern, in the syntax of every hook's shell, for the programs that take commands or a template from a file.
const Starters = "make|gmake|gnumake|npm|pnpm|yarn|yarnpkg|just|compose|docker-compose|podman-compose|envsubst|sh|dash|bash|zsh|fish|" +
	"xargs|-exec|-execdir|npx|" + sourceRunners

// StartsFile reports whether a command may run a script, a task or a template, and does not merely name one as `vim deploy.sh` does.
func (p Place) StartsFile(args []string) bool {
	at, _ := argv.ProgramAt(args)
	if IsSelf(args[at]) {
		return false
	}
	startsFile := func(later argv.Later) bool { return runsItem(later) || p.of(later).StartsFile(later.Args) }
	if slices.ContainsFunc(argv.LaterCommands(args), startsFile) {
		return true
	}
	_, isRunner := taskfile.Find(args)
	_, _, isShell := p.FindShell(args[at:])
	// A path that leads nowhere from here may follow a cd, or have a variable in it.
	_, missing := exec.Find(p.File(args[at]), "")
	isElsewhere := missing != nil && strings.Contains(args[at], "/")
	return isRunner || isShell || isElsewhere || ProgramName(args[at]) == "envsubst" || len(sourceOperands(args)) > 0
}

// TextStartsFile is StartsFile for text that is not parsed.
func TextStartsFile(text string, place Place) bool {
	for line := range strings.Lines(text) {
		words := wordsOf(line)
		for i, word := range words {
			if word != separator && startsCommand(words[:i]) && place.StartsFile(commandAt(words, i)) {
				return true
			}
		}
	}
	return false
}

// StartsReferringFile is Follow and TextStartsFile together.
func StartsReferringFile(text string, place Place) bool {
	return TextStartsFile(text, place) && Follow(text, "", nil, place).Refers
}

// commandAt returns the words from i to the next separator.
func commandAt(words []string, i int) []string {
	if length := slices.Index(words[i:], separator); length >= 0 {
		return words[i : i+length]
	}
	return words[i:]
}

// runnerContext is what the text so far says about where a runner may find its files.
type runnerContext struct {
	ignored bool
	// folders are those after cd, and settings the assignments to Compose's variables.
	folders, settings []string
}

// noteRunner follows words[i] if it names a task runner. from is the file that they are in.
func (f *follower) noteRunner(words []string, i int, from string) {
	switch word := words[i]; {
	case f.reach.Refers || f.runners.ignored:
	case i > 0 && (words[i-1] == "cd" || words[i-1] == "pushd"):
		folder, _ := patternOf(word)
		if len(f.runners.folders) < maxFollowedFolders && !slices.Contains(f.runners.folders, folder) {
			f.runners.folders = append(f.runners.folders, folder)
		}
	case strings.HasPrefix(word, "COMPOSE_"):
		f.runners.settings = append(f.runners.settings, word)
	case taskfile.KindOf(words[i:]) == 0:
	case taskfile.At(words, i).ReadsStdin():
		f.reach.Refers = true // its file is known only when it starts
	case os.Getenv(envvar.TaskLink) != "":
		f.reach.Refers = true // one runner starts another, and may hand it variables
	default:
		f.readRunner(taskfile.At(slices.Concat(f.runners.settings, commandAt(words, i)), len(f.runners.settings)), from)
	}
}

func (f *follower) readRunner(call taskfile.Call, from string) {
	for _, folder := range f.folders(from) {
		if call.Kind != 0 && !f.reach.Refers && f.isNew(call.Key(), folder+"/") {
			f.readTasks(call.Files(folder))
		}
	}
}

// folders returns those in which a command of the file at from may run.
func (f *follower) folders(from string) (folders []string) {
	for _, base := range slices.Compact([]string{f.place.File("."), filepath.Dir(from)}) {
		for _, folder := range append([]string{"."}, f.runners.folders...) {
			if !filepath.IsAbs(folder) {
				folder = filepath.Join(base, folder)
			}
			folders = append(folders, folder)
		}
	}
	return folders
}

func (f *follower) readTasks(files []taskfile.File) {
	f.reach.Refers = f.reach.Refers || slices.ContainsFunc(files, func(file taskfile.File) bool { return Mentions(file.Text) })
	for _, file := range files {
		key := file.Path + "\x00" + file.Script
		if !f.reach.Refers && !f.tried[key] {
			f.tried[key] = true
			f.read(file.Commands, file.Path, false)
		}
	}
}
