package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/term"

	"pentect/bindings"
	"pentect/broker"
	"pentect/broker/store"
	"pentect/internal/envvar"
	"pentect/internal/fault"
	"pentect/project/ask"
	"pentect/project/manifest"
	"pentect/project/migrate"
	"pentect/project/supply"
)

type checkCmd struct {
	jsonFlag
}

func (*checkCmd) Help() string {
	return `Gets each value as ` + "`pentect run`" + ` would, and shows none. The status is 1 if a name that is needed has no value. At a terminal, it offers a page on which to enter the missing ones.

Examples:

    pentect check
    pentect check --profile prod --json`
}

// The states of a name in a checkReport.
const (
	nameReady       = "ready"
	nameUnset       = "unset" // and optional
	nameMissing     = "missing"
	nameUnreachable = "unreachable"
)

type checkReport struct {
	OK      bool         `json:"ok"`
	Profile string       `json:"profile,omitempty"`
	Names   []nameReport `json:"names"`
}

type nameReport struct {
	Name        string `json:"name"`
	State       string `json:"state"`
	Description string `json:"description,omitempty"`
	Manifest    string `json:"manifest"`
	Line        int    `json:"line"`
	Problem     string `json:"problem,omitempty"`
	Hint        string `json:"hint,omitempty"`
	// enterable is set if a person can supply the value.
	enterable bool
}

func (r nameReport) fails() bool { return r.State == nameMissing || r.State == nameUnreachable }

func (c *checkCmd) Run(a *app) error {
	report, err := checkNames(a)
	if err != nil {
		return err
	}
	if c.JSON {
		return report.status(printJSON(report))
	}
	report.print()
	defer noteManifestsBelow(a.client.Place().Dir, "check")
	missing := report.enterable()
	if len(missing) == 0 || !mayOfferPage() || !answersYes(os.Stdout, "Enter the missing values on a page in your browser?") {
		return report.status(nil)
	}
	for names := range slices.Chunk(missing, ask.MaxSecrets) {
		page := askCmd{Names: names, Reason: "The project's manifest needs these values."}
		if err := page.Run(a); err != nil {
			return err
		}
	}
	if report, err = checkNames(a); err != nil {
		return err
	}
	report.print()
	return report.status(nil)
}

// noteManifestsBelow keeps an answer at a monorepo's root from passing for that of all its folders.
func noteManifestsBelow(dir, command string) {
	if below := manifest.FoldersBelow(dir); below != "" {
		fmt.Printf("These folders have a manifest of their own, so run `pentect %s` there too:\n", command)
		printForeign(below)
	}
}

// mayOfferPage is false in an .envrc, where a question would hold up each `cd`.
func mayOfferPage() bool {
	atTerminal := term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd()))
	return atTerminal && os.Getenv(envvar.Launcher) == "" && os.Getenv("DIRENV_IN_ENVRC") == ""
}

func checkNames(a *app) (checkReport, error) {
	client, err := a.Client()
	if err != nil {
		return checkReport{}, err
	}
	names, err := a.supplier.Names(client)
	if err != nil {
		return checkReport{}, err
	}
	entries, err := supply.Lookup(client, names)
	if err != nil {
		return checkReport{}, err
	}
	migrate.WarnOfStale(client)
	report := checkReport{Profile: client.Place().Profile, Names: make([]nameReport, len(names))}
	for i, entry := range entries {
		report.Names[i] = reportName(names[i], entry)
		if entry.Warning != "" {
			client.Session().Warn(entry.Warning)
		}
	}
	report.OK = !slices.ContainsFunc(report.Names, nameReport.fails)
	return report, nil
}

func reportName(name supply.Name, entry broker.Entry) nameReport {
	report := nameReport{Name: name.Label, Description: manifest.Printable(name.Description), State: nameUnreachable,
		Manifest: filepath.Join(name.Dir, manifest.FileName), Line: name.Line}
	err := entry.Err(bindings.Ref{Name: name.Label})
	switch {
	case name.Untrusted != nil:
		err = fmt.Errorf("%s has no value: %w", name.Label, name.Untrusted)
	case err == nil:
		report.State = nameReady
	case entry.IsAbsent() && name.Optional:
		report.State = nameUnset
	case entry.IsAbsent():
		report.State, report.enterable = nameMissing, name.IsKept()
	}
	if report.fails() {
		report.Problem, report.Hint = err.Error(), fault.Hint(err)
		report.Hint = strings.TrimSuffix(report.Hint, store.CheckHint)
	}
	return report
}

func (r checkReport) enterable() (names []string) {
	for _, name := range r.Names {
		if name.enterable {
			names = append(names, name.Name)
		}
	}
	return names
}

func (r checkReport) print() {
	counts := map[string]int{}
	for _, name := range r.Names {
		counts[name.State]++
		if !name.fails() {
			continue
		}
		fmt.Println(manifest.Printable(name.Problem))
		printForeign(name.Description)
		for line := range strings.Lines(name.Hint) {
			fmt.Println("  " + manifest.Printable(strings.TrimSpace(line)))
		}
		fmt.Println()
	}
	sum := fmt.Sprintf("%d ready", counts[nameReady])
	for _, state := range []string{nameUnset, nameMissing, nameUnreachable} {
		if counts[state] > 0 {
			sum += fmt.Sprintf(", %d %s", counts[state], strings.Replace(state, nameUnset, "optional and unset", 1))
		}
	}
	fmt.Println(inProfile("Names", r.Profile) + ": " + sum + ".")
}

func (r checkReport) status(err error) error {
	if err == nil && !r.OK {
		return exit(1, nil)
	}
	return err
}
