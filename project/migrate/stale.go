package migrate

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pentect/bindings"
	"pentect/broker"
	"pentect/broker/identity"
	"pentect/broker/store"
	"pentect/internal/dotenv"
	"pentect/project/manifest"
)

// WarnOfStale says which of the values that init moved are out of date for the client's folder and profile: those
// whose line has been edited since, and those that were built from a name that has another value now.
func WarnOfStale(client *broker.Client) {
	session, place := client.Session(), client.Place()
	if _, err := os.Stat(recordFolder(session)); err != nil {
		return
	}
	for _, dir := range manifest.Folders(session, place.Dir) {
		keys := readRecord(session, dir)[place.Profile]
		if len(keys) == 0 {
			continue
		}
		key, err := session.FingerprintKey()
		if err != nil {
			return // the broker has said so
		}
		c := comparison{client, store.Place{Dir: dir, Profile: place.Profile}, keys, key}
		c.warnOfEdits()
		c.warnOfCopies()
	}
}

// comparison holds one folder's record against the present.
type comparison struct {
	client *broker.Client
	place  store.Place
	keys   map[string]taken
	key    identity.Key
}

// now returns the fingerprint of a name's value, or zero if it has none or that cannot be told.
func (c comparison) now(dir, name string) bindings.ID {
	ids, err := c.client.At(filepath.Join(c.place.Dir, dir)).Fingerprints([]bindings.Ref{bindings.Named(name)})
	if err != nil {
		return bindings.ID{}
	}
	return ids[0]
}

func (c comparison) warnOfEdits() {
	hadFile := func(t taken) bool { return t.File != "" }
	if !slices.ContainsFunc(slices.Collect(maps.Values(c.keys)), hadFile) {
		return
	}
	seen := map[string]bool{}
	for _, s := range slices.Backward(usualSources(c.place).stack(c.place.Profile)) {
		if info, err := os.Stat(s.path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		_ = s.scan() // the lines that parse still count
		if s.file == nil {
			continue
		}
		var edited []string
		for _, a := range slices.Backward(s.assignments) {
			last, text := c.keys[a.Key], bindings.NewID(c.key, a.Text)
			if !seen[a.Key] && text != last.Text && last.yieldsTo(s) && !isTakenOut(a) && text != c.now(".", a.Key) {
				edited = append(edited, a.Key)
			}
			seen[a.Key] = true
		}
		s.file.Wipe()
		c.warnOfKeys(s.path, edited)
	}
}

// isTakenOut reports whether the user has only taken a value out of its line, or put its name or handle there.
func isTakenOut(a dotenv.Written) bool {
	ref, err := bindings.ParseRef(string(a.Text))
	return len(a.Text) == 0 || err == nil && ref.Label() == bindings.Label(a.Key)
}

func (c comparison) warnOfKeys(path string, edited []string) {
	if len(edited) == 0 {
		return
	}
	slices.Sort(edited)
	file, err := manifest.Read(c.client.Session(), c.place.Dir)
	byAdvice := map[string][]string{}
	for _, key := range edited {
		advice := c.command(c.place.Dir, "pentect init") + " takes the new value"
		if err == nil && !strings.HasSuffix(path, ".local") {
			if name, declared := file.Name(c.place.Profile, bindings.Label(key)); declared && !name.IsKept() {
				advice = "make the same change in " + c.show(file.Path)
			}
		}
		byAdvice[advice] = append(byAdvice[advice], key)
	}
	for _, advice := range slices.Sorted(maps.Keys(byAdvice)) {
		c.client.Session().Warn(fmt.Sprintf("commands do not get the change to %s in %s; %s",
			strings.Join(byAdvice[advice], ", "), c.show(path), advice))
	}
}

func (c comparison) warnOfCopies() {
	for _, key := range slices.Sorted(maps.Keys(c.keys)) {
		for _, in := range c.keys[key].Inputs {
			now := c.now(in.Dir, in.Name)
			if now == in.Value || now == (bindings.ID{}) || c.now(".", key) != c.keys[key].Value {
				continue
			}
			address := store.Address{Place: c.place, Name: bindings.Label(key)}
			c.client.Session().Warn(fmt.Sprintf("%s still has the value that init made from an earlier %s (in %s); %s replaces it",
				address.Name, in.Name, c.show(filepath.Join(c.place.Dir, in.Dir, manifest.FileName)), c.command(c.place.Dir, address.SetCommand())))
		}
	}
}

func (c comparison) show(path string) string {
	relative, _ := filepath.Rel(c.client.Place().Dir, path) // with none, the whole path will do
	return manifest.Printable(cmp.Or(relative, path))
}

// command returns a line to paste, for a command that has to run in dir. That is at or above the working folder.
func (c comparison) command(dir, text string) string {
	if there := c.show(dir); there != "." {
		return "`(cd " + there + " && " + text + ")`"
	}
	return "`" + text + "`"
}

// usualSources returns the files that a folder may have for a profile, whether or not they exist.
func usualSources(place store.Place) *folder {
	names := []string{".env", ".env.local"}
	if place.Profile != "" {
		names = []string{".env", ".env." + place.Profile, ".env.local", ".env." + place.Profile + ".local"}
	}
	f := &folder{dir: place.Dir}
	for _, name := range names {
		s, _ := sourceAt(filepath.Join(place.Dir, name))
		f.sources = append(f.sources, s)
	}
	return f
}
