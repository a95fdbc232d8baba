package taskfile

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

type manifest struct {
	Scripts        map[string]string
	Workspaces     json.RawMessage
	PackageManager string
}

func readManifest(path string) (m manifest) {
	_ = json.Unmarshal([]byte(read(path)), &m) // the runner reports a malformed file
	return m
}

func (c Call) packageFolder(dir string) string {
	for _, other := range optionValues(c.Args, "", "-C --prefix --dir --cwd") {
		dir = within(dir, other)
	}
	return dir
}

// manifests returns the nearest package.json, and those of the workspace that it is in.
func (c Call) manifests(dir string) (paths []string) {
	for path := nearest(c.packageFolder(dir), "package.json"); path != ""; {
		dir = filepath.Dir(path)
		if readManifest(path).Workspaces != nil || isFile(filepath.Join(dir, "pnpm-workspace.yaml")) {
			return slices.Concat(paths, []string{path}, Below(dir, "package.json"))
		}
		if len(paths) == 0 {
			paths = []string{path}
		}
		if dir == filepath.Dir(dir) {
			break
		}
		path = nearest(filepath.Dir(dir), "package.json")
	}
	return paths
}

// command returns the text that npx -c or npm exec gives to the script shell, or "".
func (c Call) command() string {
	at := operandAt(c.Args, "-c -p -w --call --package --prefix --workspace")
	isExec := c.Name == "npm" && at >= 0 && (c.Args[at] == "exec" || c.Args[at] == "x")
	if texts := optionValues(c.Args, "", "-c --call"); len(texts) > 0 && (isExec || c.Name == "npx") {
		return texts[len(texts)-1]
	}
	if !isExec {
		return ""
	}
	rest := c.Args[at+1:]
	return strings.Join(rest[max(0, operandAt(rest, "-p -w --package --workspace")):], " ")
}

// scripts returns each script as a file. Those that the command names, itself or through other scripts, are the direct ones.
func (c Call) scripts(dir string) (files []File) {
	for _, path := range c.manifests(dir) {
		scripts := readManifest(path).Scripts
		for _, name := range slices.Sorted(maps.Keys(scripts)) {
			files = append(files, File{Path: path, Script: name, Text: scripts[name], Commands: scripts[name], Indirect: true})
		}
	}
	if text := c.command(); text != "" {
		files = append(files, File{Path: filepath.Join(dir, "package.json"), Script: text, Text: text, Commands: text})
	}
	for words := slices.Clone(c.Args); len(words) > 0; words = words[1:] {
		for i, file := range files {
			if file.Indirect && slices.Contains([]string{words[0], "pre" + words[0], "post" + words[0]}, file.Script) {
				files[i].Indirect = false
				words = append(words, strings.Fields(file.Text)...)
			}
		}
	}
	return files
}

// ScriptShell returns the shell that a package manager would run scripts with, or "" if it does not let Pentect stand in for that.
func (c Call) ScriptShell(dir string) string {
	dir, _ = filepath.Abs(c.packageFolder(dir)) // as in Files
	var settings string
	for _, name := range []string{".npmrc", ".yarnrc", "pnpm-workspace.yaml"} {
		settings += read(nearest(dir, name))
	}
	settings += read(filepath.Join(c.Getenv("HOME"), ".npmrc"))
	manager := readManifest(nearest(dir, "package.json")).PackageManager
	isNewYarn := nearest(dir, ".yarnrc.yml") != "" || (strings.HasPrefix(manager, "yarn@") && !strings.HasPrefix(manager, "yarn@1."))
	command := strings.ToLower(strings.Join(slices.Concat(c.Before, c.Args), " "))
	choosesShell := strings.Contains(command, "script_shell=") || strings.Contains(command, "--script-shell")
	switch {
	case c.Name == "bun", strings.HasPrefix(c.Name, "yarn") && isNewYarn, choosesShell:
		return ""
	case c.Name == "pnpm" && regexp.MustCompile(`(?m)^shell(-e|E)mulator\W+true`).MatchString(settings):
		return ""
	}
	for _, variable := range []string{"npm_config_script_shell", "NPM_CONFIG_SCRIPT_SHELL"} {
		if shell := c.Getenv(variable); shell != "" {
			return shell
		}
	}
	if match := regexp.MustCompile(`(?m)^ *script(?:-s|S)hell[ =:]+["']?([^"'\n]+)`).FindStringSubmatch(settings); match != nil {
		return strings.TrimSpace(match[1])
	}
	return "sh"
}
