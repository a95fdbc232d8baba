// Package taskfile finds the files from which a task runner takes its commands: makefiles, package.json, justfiles and Compose files.
//
// It evaluates nothing, and guesses generously: `include $(STAGE).mk` stands for *.mk. A file too many only costs time,
// since the runner itself still decides what runs.
package taskfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pentect/exec/argv"
	"pentect/internal/textfile"
)

// A Kind is a family of runners that read the same files.
type Kind uint8

// The kinds.
const (
	Make Kind = iota + 1
	Package
	Just
	Compose
)

// KindOf returns the kind of the runner whose name starts args, or 0.
func KindOf(args []string) Kind {
	switch argv.ProgramName(args[0]) {
	case "make", "gmake", "gnumake":
		return Make
	case "npm", "pnpm", "yarn", "yarnpkg", "bun":
		return Package
	case "npx":
		if len(optionValues(args[1:], "", "-c --call")) > 0 {
			return Package
		}
	case "just":
		return Just
	case "docker-compose", "podman-compose":
		return Compose
	case "docker", "podman", "nerdctl":
		if at := operandAt(args[1:], "-c -H -l --config --context --host --log-level"); at >= 0 && args[1+at] == "compose" {
			return Compose
		}
	}
	return 0
}

// A Call is a command that starts a runner.
type Call struct {
	Kind Kind
	Name string
	// Before are the wrappers and assignments in front of the runner, and Args its arguments.
	Before, Args []string
	// Elsewhere is set if this environment does not reach the runner, as behind sudo.
	Elsewhere bool
}

// Find returns the runner that a command starts, itself or behind wrappers such as env and timeout.
func Find(args []string) (Call, bool) {
	for i := range args {
		if KindOf(args[i:]) == 0 {
			continue
		}
		at, elsewhere := argv.ProgramAt(args[:i+1])
		isLocal := !elsewhere || slices.Contains([]string{"sudo", "doas"}, argv.ProgramName(args[0]))
		if at == i && isLocal {
			call := At(args, i)
			call.Elsewhere = elsewhere || slices.Contains(call.Before, "-i") || slices.Contains(call.Before, "--ignore-environment")
			return call, true
		}
	}
	return Call{}, false
}

// At returns the call of the runner that words[i] names.
func At(words []string, i int) Call {
	return Call{Kind: KindOf(words[i:]), Name: argv.ProgramName(words[i]), Before: words[:i:i], Args: words[i+1:]}
}

// A File is one of a runner's files, or one script of a package.json.
type File struct {
	Path, Script string
	// Text has no comment lines. Commands is what of it could reach a shell, for finding the scripts that it starts.
	Text, Commands string
	// Indirect is set for a file that only a further runner would read, such as a subfolder's makefile.
	Indirect bool
}

// Files returns the files of a call that is made in dir.
func (c Call) Files(dir string) []File {
	dir, _ = filepath.Abs(dir) // without a working folder there is no file to find
	for _, other := range optionValues(c.Before, "", "-C --chdir") {
		dir = within(dir, other)
	}
	switch c.Kind {
	case Make:
		return c.makefiles(dir)
	case Package:
		return c.scripts(dir)
	case Just:
		return c.justfiles(dir)
	}
	return c.composeFiles(dir)
}

// ReadsStdin reports whether the runner takes its file from stdin.
func (c Call) ReadsStdin() bool {
	switch c.Kind {
	case Make:
		return slices.Contains(c.namedMakefiles(), "-")
	case Compose:
		options, _ := c.Subcommand()
		return slices.Contains(optionValues(options, "fp", "-f --file"), "-")
	}
	return false
}

// Key is the same for two calls that find the same files in one folder, such as `make a` and `make b`.
func (c Call) Key() string {
	key := append([]string{c.Name}, c.Before...)
	if c.command() != "" || slices.ContainsFunc(c.Args, func(arg string) bool { return strings.HasPrefix(arg, "-") }) {
		key = append(key, c.Args...)
	}
	return strings.Join(key, " ")
}

// Getenv returns a variable as the runner will see it.
func (c Call) Getenv(name string) string {
	for _, word := range slices.Backward(c.Before) {
		if value, ok := strings.CutPrefix(word, name+"="); ok {
			return value
		}
	}
	return os.Getenv(name)
}

// optionValues returns the values of the named options. valued are the letters that take one, and so end a group such as -sC.
func optionValues(args []string, valued, names string) (values []string) {
	for i, arg := range args {
		name, value, attached := strings.Cut(arg, "=")
		if at := strings.IndexAny(arg, valued); at > 0 && arg[0] == '-' && arg[1] != '-' {
			name, value = "-"+arg[at:at+1], arg[at+1:]
			attached = value != ""
		}
		switch {
		case arg == "--":
			return values
		case !slices.Contains(strings.Fields(names), name):
		case attached:
			values = append(values, value)
		case i+1 < len(args):
			values = append(values, args[i+1])
		}
	}
	return values
}

// operandAt returns the index of the first argument that is neither an option nor the value of one in valued, or -1.
func operandAt(args []string, valued string) int {
	for i := 0; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			return i
		}
		if slices.Contains(strings.Fields(valued), args[i]) {
			i++
		}
	}
	return -1
}

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// matching returns the files that path may name. A variable in it stands for any name, and as a folder also for none or two.
func matching(path string) []string {
	if isFile(path) {
		return []string{path}
	}
	if !strings.ContainsAny(path, "$*?[") {
		return nil
	}
	pattern := regexp.MustCompile(`\$+(\([^/]*\)|\{[^/]*\}|\w*)`).ReplaceAllString(path, "*")
	var paths []string
	for _, folders := range []string{"/*/", "/", "/*/*/"} {
		found, _ := filepath.Glob(strings.Replace(pattern, "/*/", folders, 1)) // a malformed pattern names nothing
		paths = append(paths, found...)
	}
	return paths
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// nearest returns the first of names that is a file in dir or a folder above it, or "".
func nearest(dir string, names ...string) string {
	for ; ; dir = filepath.Dir(dir) {
		for _, name := range names {
			if paths := matching(filepath.Join(dir, name)); len(paths) > 0 {
				return paths[0]
			}
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// The limits of a search.
const (
	maxFileSize = 4 << 20
	maxFiles    = 500
	maxDepth    = 4
	maxFolders  = 2000
)

// Below returns the files with these names in dir's subfolders, but for hidden ones and those of dependencies.
// With no names it returns all files, dir's own too.
func Below(dir string, names ...string) (paths []string) {
	folders := 0
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".": // the runner reports what cannot be read
		case entry.IsDir():
			folders++
			isForeign := entry.Name()[0] == '.' || entry.Name() == "node_modules" || entry.Name() == "vendor"
			if isForeign || folders > maxFolders || strings.Count(path, "/") >= maxDepth {
				return fs.SkipDir
			}
		case len(names) == 0, slices.Contains(names, entry.Name()) && path != entry.Name():
			paths = append(paths, filepath.Join(dir, path))
		}
		return nil
	})
	return paths
}

// read returns a file without its comment lines and carriage returns. One that cannot be read is empty: the runner reports that.
func read(path string) string {
	if !isFile(path) {
		return ""
	}
	content, _ := textfile.Read(path, maxFileSize)
	var text strings.Builder
	for line := range strings.Lines(string(content)) {
		if start := strings.TrimSpace(line); !strings.HasPrefix(start, "#") || strings.HasPrefix(start, "#!") {
			text.WriteString(strings.TrimRight(line, "\r\n") + "\n")
		}
	}
	return text.String()
}

// readAll reads the files that paths may name, and those that includes finds in each.
func readAll(paths []string, includes func(File) []string) (files []File) {
	seen := map[string]bool{"": true}
	for i := 0; i < len(paths) && len(files) < maxFiles; i++ {
		for _, path := range matching(paths[i]) {
			if !seen[path] {
				seen[path] = true
				file := File{Path: path, Text: read(path)}
				files, paths = append(files, file), append(paths, includes(file)...)
			}
		}
	}
	return files
}
