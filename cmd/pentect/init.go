package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pentect/broker"
	"pentect/internal/config"
	"pentect/internal/fault"
	"pentect/internal/proc"
	"pentect/project/manifest"
	"pentect/project/migrate"
	"pentect/project/scan"
)

type initCmd struct {
	Yes             bool `short:"y" help:"Carry the plan out without asking."`
	RemovePlaintext bool `help:"Delete the dotenv files once each value has been read back from the store."`
}

func (*initCmd) Help() string {
	return `Reads .env, .env.local and those of profiles, such as .env.production, here and in the folders below. It shows its plan first. Settings go into pentect.toml, and secrets into the encrypted store. A manifest that is there is added to.

Examples:

    pentect init
    pentect init --remove-plaintext`
}

func (c *initCmd) Run(a *app) error {
	if err := cmp.Or(a.refuseUnderLauncher("init"), proc.Harden()); err != nil {
		return err
	}
	connect := func() (*broker.Client, error) {
		a.session, a.client = nil, nil
		client, err := a.Client()
		if err != nil {
			return nil, err
		}
		return client, cmp.Or(client.Unlock(), a.session.UseProfile("")) // the files' names say which profile each is for
	}
	client, err := connect()
	if err != nil {
		return err
	}
	plan, err := migrate.NewPlan(client)
	defer plan.Wipe()
	if err != nil {
		return err
	}
	if len(plan.Manifests)+len(plan.Files) == 0 {
		printRemarks("Note:", plan.Notes)
		fmt.Println("There is a manifest, and no dotenv file to add to it.")
		return nil
	}
	c.printPlan(plan, client.Session())
	if !c.Yes {
		if err := confirm("Carry this out?"); err != nil {
			return err
		}
	}
	foreseen := len(plan.Obstacles)
	if err := plan.Apply(connect); err != nil {
		return err
	}
	printRemarks("Not moved:", plan.Obstacles[foreseen:])
	if c.RemovePlaintext {
		if err := plan.RemovePlaintext(); err != nil {
			return err
		}
	}
	fmt.Println("Done. Commit " + manifest.FileName + ", and start programs with `pentect run -- PROGRAM`.")
	for _, profile := range plan.Profiles() {
		fmt.Printf("A program that read .env.%s needs `pentect run --profile %[1]s -- PROGRAM`.\n", profile)
	}
	entries, _ := a.client.List() // only advice depends on them
	proposePins(os.Stdout, entries)
	return c.printCopies(plan, a.client)
}

func (c *initCmd) printPlan(plan *migrate.Plan, session *broker.Session) {
	for _, m := range plan.Manifests {
		fmt.Println("Write these lines, which anyone with the repository can read:")
		printForeign(shortPath(m.Path))
		printAdded(m.Added)
		fmt.Println()
		if len(m.Grants) > 0 {
			fmt.Println("Trust what those lines ask for.")
			printGrants(m.Grants)
		}
	}
	printValues(plan.Values)
	if len(plan.Overrides) > 0 {
		fmt.Println("Say in " + asText(filepath.Join(session.Dirs.Config, config.FileName)) + " that you have your own:")
		for _, o := range plan.Overrides {
			printForeign(fmt.Sprintf("%s in %s, from %s", inProfile(o.Name, o.Profile), shortPath(o.Folder), cmp.Or(o.From, "the store")))
		}
		fmt.Println()
	}
	printRemarks("Note:", plan.Notes)
	printRemarks("Not moved, so no dotenv file can be removed yet:", plan.Obstacles)
	if c.RemovePlaintext && len(plan.Obstacles) == 0 && len(plan.Files) > 0 {
		fmt.Println("Remove these files, once a new broker has read each value back:")
		for _, path := range plan.Files {
			printForeign(shortPath(path))
		}
		fmt.Println()
	}
}

func printAdded(names []manifest.Name) {
	names = slices.Clone(names)
	slices.SortStableFunc(names, func(a, b manifest.Name) int {
		return cmp.Or(cmp.Compare(a.Profile, b.Profile), cmp.Compare(a.Header(), b.Header()))
	})
	for i, name := range names {
		if i == 0 || name.Header() != names[i-1].Header() {
			printForeign("  " + name.Header())
		}
		printForeign("  " + name.String())
	}
}

// printValues prints one line for each file that a profile gets values from.
func printValues(values []migrate.Value) {
	if len(values) == 0 {
		return
	}
	var origins []string
	names := map[string][]string{}
	for _, value := range values {
		origin := inProfile(shortPath(value.Path), value.Profile)
		if names[origin] == nil {
			origins = append(origins, origin)
		}
		if value.Frozen {
			value.Name += " (as it expands now)"
		}
		if value.Edited {
			value.Name += " (edited since the last init)"
		}
		names[origin] = append(names[origin], value.Name)
	}
	fmt.Println("Keep these values in the encrypted store:")
	for _, origin := range origins {
		printForeign("from " + origin + ": " + strings.Join(names[origin], ", "))
	}
	fmt.Println()
}

func printRemarks(heading string, remarks []migrate.Remark) {
	if len(remarks) == 0 {
		return
	}
	fmt.Println(heading)
	for _, remark := range remarks {
		place := shortPath(remark.Path)
		if remark.Line > 0 {
			place += fmt.Sprintf(", line %d,", remark.Line)
		}
		printForeign(place + " " + remark.Text)
	}
	fmt.Println()
}

// workingFolder has no symbolic link in it.
func workingFolder() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

func shortPath(path string) string {
	dir, err := workingFolder()
	if err != nil {
		return path
	}
	relative, _ := filepath.Rel(dir, path) // with none, the whole path will do
	return cmp.Or(relative, path)
}

// printCopies shows where the values are still in the clear, besides the files that init has read.
func (c *initCmd) printCopies(plan *migrate.Plan, client *broker.Client) error {
	if len(plan.Values) == 0 {
		return nil
	}
	if !c.RemovePlaintext {
		fmt.Println("The dotenv files still have the values in the clear; `pentect init --remove-plaintext` removes them.")
	}
	report, err := scan.Tree(client, []string{"."}, scan.Options{Ignored: true, StoredOnly: true})
	if err != nil {
		return fault.WithHint(err, "all else is done; `pentect scan` looks for other copies of the values")
	}
	read := map[string]bool{}
	for _, path := range plan.Files {
		read[shortPath(path)] = true
	}
	finds := slices.DeleteFunc(report.Finds, func(find scan.Find) bool { return read[filepath.Clean(find.Path)] })
	if len(report.Unread) > 0 {
		client.Session().Warn(fmt.Sprintf("%d files could not be searched for copies; `pentect scan` names them", len(report.Unread)))
	}
	if len(finds) == 0 {
		return nil
	}
	fmt.Println("Copies of the values remain in:")
	return printFinds(finds)
}
