package taskfile

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Subcommand returns Compose's own options and the subcommand after them.
func (c Call) Subcommand() (options []string, name string) {
	options = c.Args
	if !strings.HasSuffix(c.Name, "-compose") {
		options = options[slices.Index(options, "compose")+1:]
	}
	at := operandAt(options, "-f -p --ansi --env-file --file --parallel --profile --progress --project-directory --project-name")
	if at < 0 {
		return options, ""
	}
	return options[:at], options[at]
}

// composeFiles returns the Compose files, those that they include or extend, and the dotenv files, in which Compose also interpolates.
func (c Call) composeFiles(dir string) []File {
	options, _ := c.Subcommand()
	project := dir
	for _, other := range optionValues(options, "fp", "--project-directory") {
		project = within(dir, other)
	}
	names := optionValues(options, "fp", "-f --file")
	dotenvs := optionValues(options, "fp", "--env-file")
	if len(dotenvs) == 0 {
		dotenvs = strings.Split(cmp.Or(c.Getenv("COMPOSE_ENV_FILES"), filepath.Join(project, ".env")), ",")
	}
	if len(names) == 0 {
		names = c.listedFiles(read(within(dir, dotenvs[0])))
	}
	if len(names) == 0 {
		main := nearest(project, "compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")
		if main == "" {
			return nil
		}
		names = []string{main, filepath.Join(filepath.Dir(main), "*compose.override.y*ml")}
	}
	var paths []string
	for _, name := range slices.Concat(names, dotenvs, []string{filepath.Join(filepath.Dir(names[0]), ".env")}) {
		paths = append(paths, within(dir, name))
	}
	word := regexp.MustCompile(`[\w./${}-]+`)
	return readAll(paths, func(file File) (included []string) {
		for _, line := range Lines(file.Text) {
			if line.Under("include", "extends", "env_file") {
				for _, name := range word.FindAllString(line.Text, -1) {
					included = append(included, within(filepath.Dir(file.Path), name))
				}
			}
		}
		return included
	})
}

// ComposeFolder returns the project's folder, whose .env Compose reads: the one that is named, or else the first file's.
func (c Call) ComposeFolder(dir string) string {
	options, _ := c.Subcommand()
	if named := optionValues(options, "fp", "--project-directory"); len(named) > 0 {
		return within(dir, named[len(named)-1])
	}
	if files := c.Files(dir); len(files) > 0 && !c.ReadsStdin() {
		return filepath.Dir(files[0].Path)
	}
	return dir
}

// listedFiles returns the files in COMPOSE_FILE, which the project's dotenv file may set too.
func (c Call) listedFiles(dotenv string) []string {
	list := c.Getenv("COMPOSE_FILE")
	match := regexp.MustCompile(`(?m)^(?:export )? *COMPOSE_FILE *= *["']?([^"'\n]*)`).FindStringSubmatch(dotenv)
	if list == "" && match != nil {
		list = match[1]
	}
	if list == "" {
		return nil
	}
	return strings.Split(list, cmp.Or(c.Getenv("COMPOSE_PATH_SEPARATOR"), string(filepath.ListSeparator)))
}

// A Line is one of a YAML file, without a comment at its end.
type Line struct {
	Text string
	// keys are those that it is indented under, and its own.
	keys []string
}

// Under reports whether the line belongs to one of these keys.
func (l Line) Under(keys ...string) bool {
	return slices.ContainsFunc(l.keys, func(key string) bool { return slices.Contains(keys, key) })
}

// Lines returns the lines of a Compose file. A service's own name is none of their keys: it may well be "test".
func Lines(text string) (lines []Line) {
	var keys []string
	var indents []int
	for line := range strings.Lines(text) {
		content := strings.TrimLeft(line, " -")
		indent := len(line) - len(content)
		for len(keys) > 0 && indents[len(keys)-1] >= indent && strings.TrimSpace(content) != "" {
			keys, indents = keys[:len(keys)-1], indents[:len(keys)-1]
		}
		if key, _, isKey := strings.Cut(content, ":"); isKey {
			if slices.Equal(keys, []string{"services"}) {
				key = ""
			}
			keys, indents = append(keys, strings.Trim(key, `"' `)), append(indents, indent)
		}
		if before, _, found := strings.Cut(line, " #"); found && !strings.ContainsAny(before, `"'`) && !slices.Contains(keys, "command") {
			line = before
		}
		lines = append(lines, Line{line, slices.Clone(keys)})
	}
	return lines
}

// ComposeUsesValues is false for the subcommands that make nothing of a variable, so that a stack can be stopped
// after its session has ended.
func (c Call) ComposeUsesValues() bool {
	_, subcommand := c.Subcommand()
	using := strings.Fields("up run create build config convert watch scale publish pull push")
	return c.Kind == Compose && slices.Contains(using, subcommand)
}

// ComposeVariables returns those that Compose takes from its environment: ${NAME}, and "- NAME" or "NAME:" with no value.
func ComposeVariables(files []File) (names []string) {
	variable := regexp.MustCompile(`\$\$|\$\{?(\w+)|^\s*(?:-\s*(\w+)|(\w+):)\s*$`)
	for _, file := range files {
		for _, line := range Lines(file.Text) {
			for _, match := range variable.FindAllStringSubmatch(line.Text, -1) {
				names = append(names, strings.Join(match[1:], ""))
			}
		}
	}
	return names
}
