package shellhook

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestSourceFileIsFoundWhereverTheCommandNamesIt(t *testing.T) {
	place := Place{Dir: t.TempDir()}
	for name, text := range map[string]string{"app": "no source", "app.py": "os.environ['PENTECT_TOKEN']"} {
		if err := os.WriteFile(filepath.Join(place.Dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, args := range [][]string{
		{"python3", "-m", "app"},
		slices.Concat([]string{"pytest"}, slices.Repeat([]string{"-k", "x"}, 100), []string{"app.py"}),
	} {
		if refs := place.SourceBindings(args); len(refs) != 1 || refs[0].Name != "TOKEN" {
			t.Errorf("%s gets %v", args[0], refs)
		}
	}
}

func TestAListingRulesOutOnlyWhatNamesNoFile(t *testing.T) {
	place := Place{Dir: t.TempDir()}
	for _, name := range []string{"App.test.js", "shop/api.py", "tool/__main__.py", "cmd/x/main.go", "a:b/run", ".hidden.js", "é.rb"} {
		path := place.File(name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("#!/bin/node\n"), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	folders := listings{}
	for _, operand := range []string{
		"App.test", "./App.test.js", place.File("App.test.js"), "shop.api:app", "shop/api.py::test[a/b]", "shop/../tool",
		"tool/", "./tool", "cmd/x", "cmd/*", "a:b/run", ".hidden", "é",
	} {
		if len(entryFiles(operand, place)) == 0 || folders.ruleOut(operand, place) {
			t.Errorf("%s is not found", operand)
		}
	}
	for _, operand := range []string{"1", "gone.py", "shop/gone.py::test[1]", "gone/api.py"} {
		if !folders.ruleOut(operand, place) {
			t.Errorf("%s is looked for", operand)
		}
	}
}
