package shellhook

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"pentect/bindings"
	"pentect/exec/argv"
	"pentect/internal/textfile"
)

// A program in another language refers to a value as inline code does, by the binding's name. `node app.js` gets
// PENTECT_API_TOKEN if app.js has that name in it, or if ./config.js has, which app.js imports.

// sourceRunners are the programs that run the source file that they are given, as a pattern like Starters.
const sourceRunners = "python|python3|pypy|pytest|uvicorn|gunicorn|node|nodejs|nodemon|tsx|ts-node|bun|deno|jest|vitest|mocha|ruby|perl|php"

var sourceSuffixes = []string{".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".jsx", ".tsx", ".rb", ".pl", ".pm", ".php", ".go"}

// importPattern matches what may name another source file, roughly and in any of the languages.
var importPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)\b(?:require|require_relative|require_once|include|import|from)[ (]*(?:__DIR__[ .]*)?['"]([\w./-]+)['"]` +
		`|(?:^|;)[ \t]*(?:from +([\w.]+) +)?import +\(?([\w., ]*)`)
})

// sourceOperands returns the words among which a command names the source file that it runs.
func sourceOperands(args []string) []string {
	at, elsewhere := argv.ProgramAt(args)
	switch name := strings.TrimRight(argv.ProgramName(args[at]), "0123456789."); {
	case elsewhere:
	case slices.Contains(strings.Split(sourceRunners, "|"), name), name == "go" && slices.Contains(args[at:], "run"):
		return args[at+1:]
	case slices.Contains(sourceSuffixes, filepath.Ext(args[at])), strings.Contains(args[at], "/") && filepath.Ext(args[at]) == "":
		return args[at : at+1]
	}
	return nil
}

// SourceBindings returns the bindings in the source file that a command runs, and in the project's files that it imports.
func (p Place) SourceBindings(args []string) []bindings.Ref {
	operands := sourceOperands(args)
	if len(operands) == 0 {
		return nil
	}
	if at, _ := argv.ProgramAt(args); operands[0] == args[at] && filepath.Ext(args[at]) == "" {
		if path, interpreter := p.Shebang(args[at]); path != "" && len(interpreter) == 0 {
			return nil // a compiled program
		}
	}
	here := p.File(".")
	inline := argv.InlineCode(args)
	var queue []string
	if len(inline) > 0 {
		queue = importsIn(strings.Join(inline, "\n"), here, here)
	} else {
		queue = p.firstEntryFiles(operands)
	}
	var texts []string
	for i := 0; i < len(queue) && i < maxFollowedFiles; i++ {
		content, _ := textfile.Read(queue[i], MaxScriptSize) // the interpreter reports what cannot be read
		texts = append(texts, string(content))
		for _, path := range importsIn(texts[i], filepath.Dir(queue[i]), filepath.Dir(queue[0]), here) {
			if !slices.Contains(queue, path) {
				queue = append(queue, path)
			}
		}
	}
	return argv.BindingsIn(texts...)
}

// firstEntryFiles returns the files of the first operand that names any.
func (p Place) firstEntryFiles(operands []string) []string {
	const fewOperands = 16 // for which some 45 stats each may cost less than a large folder's listing
	folders := listings{}
	for i, operand := range operands {
		if strings.HasPrefix(operand, "-") || i >= fewOperands && folders.ruleOut(operand, p) {
			continue
		}
		if files := entryFiles(operand, p); len(files) > 0 {
			return files
		}
	}
	return nil
}

// listings has the stems of the names in each folder, or nil for one that cannot be listed.
type listings map[string]map[string]bool

// ruleOut reports whether entryFiles is sure to find nothing: src/shop.api:app needs a name in src with the stem shop.
func (l listings) ruleOut(operand string, p Place) bool {
	module, _, _ := strings.Cut(operand, ":")
	dir, name := filepath.Split(module)
	// A listing may spell these otherwise: a pattern, a short name on Windows, an accent on macOS.
	isInexact := func(r rune) bool { return r == '*' || r == '?' || r == '[' || r == '~' || r > unicode.MaxASCII }
	if stemOf(name) == "" || filepath.VolumeName(operand) != "" || strings.ContainsFunc(module, isInexact) {
		return false
	}
	stems, isListed := l[dir]
	if !isListed {
		stems = stemsIn(p.File(dir + "."))
		l[dir] = stems
	}
	return stems != nil && !stems[stemOf(name)]
}

func stemsIn(dir string) map[string]bool {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	stems := map[string]bool{}
	for _, entry := range entries {
		stems[stemOf(entry.Name())] = true
	}
	return stems
}

// stemOf returns a name up to its first dot or colon, in lower case.
func stemOf(name string) string {
	name, _, _ = strings.Cut(name, ".")
	name, _, _ = strings.Cut(name, ":")
	return strings.ToLower(name)
}

// entryFiles returns the files that an operand names: by path, as a folder of Go, or as a module such as shop.api:app.
func entryFiles(operand string, p Place) []string {
	path := filepath.Clean(p.File(operand))
	if interpreter := shebangOf(regularFile(path)); len(interpreter) > 0 {
		if _, isShell := FindShell(append(interpreter, path)); isShell || isDependency(path) {
			return nil
		}
		return []string{path}
	}
	module, _, _ := strings.Cut(operand, ":")
	asPath := module
	if !strings.Contains(module, "/") && !strings.HasPrefix(module, ".") {
		asPath = strings.ReplaceAll(module, ".", "/")
	}
	files := slices.Concat(filesOf(p.File(module)), filesOf(p.File(asPath)+"/__main__"))
	if len(files) == 0 && asPath != module {
		files = filesOf(p.File(asPath))
	}
	if len(files) == 0 {
		files, _ = filepath.Glob(filepath.Join(path, "*.go"))
	}
	return files
}

// importsIn returns the files that code in dir imports. Python also looks for a module in roots.
func importsIn(code, dir string, roots ...string) (files []string) {
	for _, match := range importPattern().FindAllStringSubmatch(code, maxFollowedNames) {
		path, parent, names := match[1], match[2], match[3]
		if path != "" {
			// TypeScript imports a.ts as a.js.
			files = append(files, filesOf(filepath.Join(dir, strings.TrimSuffix(path, ".js")))...)
			continue
		}
		bases, module := roots, strings.TrimLeft(parent, ".")
		if dots := len(parent) - len(module); dots > 0 {
			bases = []string{filepath.Join(dir, strings.Repeat("../", dots-1))}
		}
		for _, name := range append(strings.Fields(strings.ReplaceAll(names, ",", " ")), "") {
			for _, base := range bases {
				files = append(files, filesOf(filepath.Join(base, strings.ReplaceAll(module+"."+name, ".", "/")))...)
			}
		}
	}
	return files
}

// filesOf returns the source file that a path stands for, with or without its suffix, if there is one.
func filesOf(path string) []string {
	for _, ending := range slices.Concat([]string{""}, sourceSuffixes, []string{"/index.js", "/index.ts", "/__init__.py"}) {
		file := filepath.Clean(path + ending)
		if slices.Contains(sourceSuffixes, filepath.Ext(file)) && regularFile(file) != "" && !isDependency(file) {
			return []string{file}
		}
	}
	return nil
}

// isDependency reports whether a file is a package's, and so must not choose which values it gets.
func isDependency(path string) bool {
	return strings.Contains(path, "node_modules") || strings.Contains(path, "site-packages")
}

// regularFile returns path, or "" if reading it could wait or take another program's input.
func regularFile(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return path
}

// noteSource follows words[i] if it starts a program with a source file. from is the file that they are in.
func (f *follower) noteSource(words []string, i int, from string) {
	if f.reach.Refers || !startsCommand(words[:i]) || words[i] == separator {
		return
	}
	command := commandAt(words, i)
	key := "source of " + strings.Join(slices.Concat(command, f.runners.folders), " ")
	if len(sourceOperands(command)) == 0 || !f.isNew(key, from) {
		return
	}
	for _, dir := range f.folders(from) {
		place := Place{Dir: dir}
		f.reach.Refers = f.reach.Refers || len(place.SourceBindings(command)) > 0
		if strings.ContainsAny(strings.Join(command, ""), "$*") {
			f.guessSource(words, place)
		}
	}
}

// guessSource is for a file whose name is computed, as in `python3 "$HERE/app.py"` or `for f in *.py; do python3 "$f"; done`.
func (f *follower) guessSource(words []string, place Place) {
	for _, word := range words {
		if !slices.Contains(sourceSuffixes, filepath.Ext(word)) {
			continue
		}
		pattern, _ := patternOf(word[strings.LastIndexByte(word, '=')+1:])
		paths, _ := filepath.Glob(place.File(pattern))
		for _, path := range paths[:min(len(paths), maxFollowedFiles)] {
			f.reach.Refers = f.reach.Refers || len(Place{}.SourceBindings([]string{path})) > 0
		}
	}
}
