//go:build linux

package docs_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pentect/test/harness"
)

func filesEnding(t *testing.T, ending string) (paths []string) {
	harness.Check(t, filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ending) && !strings.Contains(path, "/testdata/") {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func anchorsOf(page string) (anchors []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range filesEnding(t, ".md") {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			_, err := os.Stat(target)
			if err != nil || link[2] != "" && !slices.Contains(anchorsOf(read(t, target)), link[2]) {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
	}
}

func TestTestsThatHoldThePromisesExist(t *testing.T) {
	var source strings.Builder
	for _, path := range filesEnding(t, "_test.go") {
		source.WriteString(read(t, path))
	}
	names := regexp.MustCompile("`(?:Test)?((?:[A-Z][a-z]+[A-Z]*){2,})`").FindAllStringSubmatch(read(t, "../../docs/reference/security.md"), -1)
	if len(names) < 20 {
		t.Fatalf("security.md names only %d tests", len(names))
	}
	for _, name := range names {
		if !strings.Contains(source.String(), "func Test"+name[1]+"(") && !strings.Contains(source.String(), "func "+name[1]+"(") {
			t.Errorf("security.md names %s, which is no test", name[1])
		}
	}
}
