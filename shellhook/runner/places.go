package runner

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pentect/bindings"
	"pentect/broker"
	"pentect/internal/envvar"
	"pentect/internal/home"
	"pentect/shellhook"
	"pentect/shellhook/taskfile"
)

// varies reports whether a name may have another value in a recipe that expands it than where make starts.
// A recipe gets elsewhere by a cd, or by a profile, as in `prod: export PENTECT_PROFILE=prod`.
func (s *start) varies(ref bindings.Ref, text string) bool {
	if !ref.IsNamed() {
		return false
	}
	recipes := s.recipesWith(ref, text)
	profiles := s.profilesIn(regexp.MustCompile(`(?m)^\t.*`).ReplaceAllString(text, "") + recipes)
	if slices.ContainsFunc(profiles, func(name string) bool { return !bindings.IsName(name) }) {
		return true // it is computed
	}
	folders := s.foldersIn(recipes, text)
	for _, profile := range append(profiles, "") {
		for _, folder := range folders {
			if s.differs(ref, s.client.At(folder).InProfile(profile)) {
				return true
			}
		}
	}
	return false
}

// recipesWith returns the commands that expand ref, itself or through other variables.
func (s *start) recipesWith(ref bindings.Ref, text string) string {
	isOneShell := regexp.MustCompile(`(?m)^\.ONESHELL`).MatchString(text)
	hasCalls := regexp.MustCompile(`\$[({]call `).MatchString(text)
	// $(call …) may put a command together from any lines but those of a recipe with nothing left to expand.
	piece := regexp.MustCompile(`^[^\t]|\$[({\d]`)
	var recipes strings.Builder
	for _, file := range s.directFiles() {
		for line := range strings.Lines(file.Commands) {
			expands := strings.Count(line, ref.Binding()) > strings.Count(line, "$"+ref.Binding()) // $$NAME is the shell's
			if expands || isOneShell || hasCalls && piece.MatchString(line) {
				recipes.WriteString(line)
			}
		}
	}
	return recipes.String()
}

// profilesIn returns the profiles that text chooses, as they are written. One among make's arguments overrides them.
func (s *start) profilesIn(text string) (profiles []string) {
	assignment := regexp.MustCompile(`(?m)(override +)?` + envvar.Profile + `( *[:?+!]*= *)([^\s;]*)`)
	for _, match := range assignment.FindAllStringSubmatch(text, -1) {
		isOverridden := s.MakeVariable(envvar.Profile) != "" && match[1] == ""
		if !isOverridden {
			profiles = append(profiles, strings.Trim(match[3], `"'`))
		}
	}
	return profiles
}

// foldersIn returns make's folder and those that recipes change to. If the makefile's text computes one, it may be any with a manifest.
func (s *start) foldersIn(recipes, text string) []string {
	const cd = `\b(?:cd|pushd)[ \t]+(?:-[-LP][ \t]+)?([^\s;&|]*)`
	start := shellhook.Place{Dir: s.client.Place().Dir}
	folders := []string{start.Dir}
	for _, match := range regexp.MustCompile(cd).FindAllStringSubmatch(recipes, -1) {
		folders = append(folders, start.File(strings.Trim(match[1], `"')`)))
	}
	if len(folders) > 1 && regexp.MustCompile(cd+"[$`*]").MatchString(text) {
		folders = append(folders, s.client.Root)
		for _, manifest := range taskfile.Below(s.client.Root, home.ManifestName) {
			folders = append(folders, filepath.Dir(manifest))
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// differs asks no source for a name that has no value here, since that may need the user's approval.
func (s *start) differs(ref bindings.Ref, there *broker.Client) bool {
	if there.Place() == s.client.Place() {
		return false
	}
	if s.catalog.Holds(ref) {
		return shellhook.NewCatalog(there).Handle(ref) != s.catalog.Handle(ref)
	}
	entries, err := there.Peek([]bindings.Ref{ref})
	return err == nil && entries[0].IsDue() && !entries[0].NoProfile // a recipe there reports a failure
}
