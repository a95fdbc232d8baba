package taskfile

import (
	"path/filepath"
	"regexp"
	"strings"
)

func (c Call) justfiles(dir string) []File {
	start := dir
	// As in `just api/test`, which runs the recipe test of api's justfile.
	if at := operandAt(c.Args, "-d -f --justfile --working-directory"); at >= 0 && !strings.Contains(c.Args[at], "=") {
		start = within(dir, filepath.Dir(c.Args[at]))
	}
	path := nearest(start, "justfile", "Justfile", ".justfile", "JUSTFILE")
	for _, name := range append([]string{c.Getenv("JUST_JUSTFILE")}, optionValues(c.Args, "f", "-f --justfile")...) {
		if name != "" {
			path = within(dir, name)
		}
	}
	include := regexp.MustCompile(`(?m)^(?:import|mod)\??[ \t]+([\w-]*)[ \t]*(?:["'](.*)["'])?`)
	files := readAll([]string{path}, func(file File) (included []string) {
		for _, line := range include.FindAllStringSubmatch(file.Text, -1) {
			for _, name := range []string{line[2], line[1] + ".just", line[1] + "/mod.just", line[1] + "/justfile"} {
				included = append(included, within(filepath.Dir(file.Path), name))
			}
		}
		return included
	})
	recipeStart := regexp.MustCompile(`(?m)^[ \t]+[-@]+`)
	for i, file := range files {
		files[i].Commands = recipeStart.ReplaceAllString(file.Text, "")
	}
	return files
}
