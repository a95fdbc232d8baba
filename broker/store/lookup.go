package store

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pentect/bindings"
	"pentect/internal/home"
)

// resolve returns what a name means in a view. The name is nil if the entry has no value and never had one.
//
// The nearest folder at or above the working folder that has or declares the name decides. So with DB_PASSWORD in
// api/ and in web/, and TOKEN at the root, each has its own password and both have the token. No other profile counts.
func (s *Store) resolve(view View, label string) (*name, Entry) {
	for _, dir := range view.Starts() {
		d, declared := view.declaration(dir, label)
		n := s.nearest(view.from(dir), label, d)
		if declared {
			return s.resolveDeclared(view, d, n)
		}
		if n != nil {
			return n, n.describe()
		}
	}
	n, entry := s.resolveAside(view, label)
	if entry.State != Live {
		entry.Wants = append(entry.Wants, Want{Kind: WantKept, Address: Address{view.Place, label}})
	}
	return n, entry
}

// nearest looks no further out than d, unless that is zero.
func (s *Store) nearest(view View, label string, d declaration) (best *name) {
	for _, n := range s.names[label] {
		inReach := n.Profile == view.Profile && Within(view.Dir, n.Dir) && Within(n.Dir, d.dir)
		if !inReach || n.tier == tierDerived && !view.blind {
			continue
		}
		if d.Declaration != nil && n.Dir == d.dir && !n.answers(d) {
			continue
		}
		if best == nil || cmp.Or(len(best.Dir)-len(n.Dir), n.precedence()-best.precedence()) < 0 {
			best = n
		}
	}
	return best
}

// precedence orders the names of one address. The lowest counts.
func (n *name) precedence() int {
	switch {
	case !n.inUse():
		return 3
	case n.watched():
		return 2
	case n.tier != tierSession:
		return 1
	}
	return 0
}

// inUse reports whether a name has a value, or is to get one from a file that is still there.
func (n *name) inUse() bool {
	if n.state != Unknown || n.stack == nil {
		return n.state == Live
	}
	l := n.stack.layerOf(n.source)
	return l != nil && !l.gone()
}

// watched reports whether a launcher found the name, and the user never stored it.
func (n *name) watched() bool { return n.stack != nil && !n.stack.imported() }

// answers reports whether n gives its value to a name that its folder declares.
func (n *name) answers(d declaration) bool {
	if n.tier == tierKept {
		return n.state == Live && (d.IsKept() || d.Setting)
	}
	return n.precedence() == 0
}

// resolveAside looks for a name that no folder above has. One below will do if it is the only one, so that
// `import config/.env` serves the root. One in a folder beside it is another program's, unless nothing says so.
func (s *Store) resolveAside(view View, label string) (*name, Entry) {
	entry := Entry{Name: label, Place: view.Place, State: Unknown}
	starts := view.Starts()
	from := starts[len(starts)-1]
	others := s.bestOfEachFolder(view.Profile, label)
	below := slices.DeleteFunc(slices.Clone(others), func(n *name) bool { return !Within(n.Dir, from) })
	if len(below) > 0 {
		others = below
	}
	if len(others) == 0 {
		entry.Hint = s.hintAtProfiles(view, label)
		return nil, entry
	}
	n := others[0]
	differs := func(other *name) bool { return other.value != n.value }
	underManifest := slices.ContainsFunc(others, view.hasNotSeenManifestOf)
	switch {
	case len(below) > 0 && !slices.ContainsFunc(others, differs) && !underManifest, !n.inUse():
		return n, n.describe()
	case len(below) > 0 && slices.ContainsFunc(others, differs):
		entry.Problem = "it is ambiguous here, since " + view.showFolders(others) + " each have their own"
		entry.Hint = "run the command in one of those folders, or use a handle from `pentect env show-bindings`"
		return nil, entry
	case slices.ContainsFunc(others, differs), underManifest, !view.mayBorrow(n):
		entry.Hint = fmt.Sprintf("it belongs to %s; run the command there, or store it for this folder with `pentect set %s` or `pentect import`",
			view.showFolders(others), label)
		return nil, entry
	}
	entry = n.describe()
	entry.Warning = fmt.Sprintf("this folder has no %s, so it gets that of %s", label, view.show(n.Dir))
	return n, entry
}

// hasNotSeenManifestOf reports whether n's folder has a manifest that is not the view's. That may give the name another
// value by now, or hold it back.
func (v View) hasNotSeenManifestOf(n *name) bool { return !Within(v.Dir, n.Dir) && hasManifest(n.Dir) }

func hasManifest(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, home.ManifestName))
	return err == nil
}

// bestOfEachFolder returns the names in the order of their folders. Those that have ended count only if all have.
func (s *Store) bestOfEachFolder(profile, label string) []*name {
	names := slices.DeleteFunc(slices.Clone(s.names[label]), func(n *name) bool { return n.Profile != profile || n.tier == tierDerived })
	if slices.ContainsFunc(names, (*name).inUse) {
		names = slices.DeleteFunc(names, func(n *name) bool { return !n.inUse() })
	}
	slices.SortFunc(names, func(a, b *name) int { return cmp.Or(cmp.Compare(a.Dir, b.Dir), a.precedence()-b.precedence()) })
	return slices.CompactFunc(names, func(a, b *name) bool { return a.Dir == b.Dir })
}

// mayBorrow reports whether a name that the user imported in a folder beside the working folder can be meant.
// It cannot if the working folder is in another project, or has settings of its own on the way to that folder.
func (v View) mayBorrow(n *name) bool {
	if n.watched() || n.tier != tierSession || v.Shared && !Within(n.Dir, v.Root) {
		return false
	}
	for dir := v.Dir; !Within(n.Dir, dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		children, _ := os.ReadDir(dir) // a folder that is gone has no files
		hasDotenv := slices.ContainsFunc(children, func(child os.DirEntry) bool { return strings.HasPrefix(child.Name(), ".env") })
		if hasDotenv || slices.ContainsFunc(v.Manifests, func(m Manifest) bool { return m.Dir == dir }) {
			return false
		}
	}
	return true
}

func (v View) showFolders(names []*name) string {
	folders := make([]string, len(names))
	for i, n := range names {
		folders[i] = v.show(n.Dir)
	}
	last := len(folders) - 1
	if last == 0 {
		return folders[0]
	}
	return strings.Join(folders[:last], ", ") + " and " + folders[last]
}

// hintAtProfiles returns what to do about a name that only other profiles have, or "".
func (s *Store) hintAtProfiles(view View, label string) string {
	for _, n := range s.names[label] {
		if n.Profile != view.Profile && n.state == Live {
			return fmt.Sprintf("it is stored only for the profile %s; `%s` stores it for %s",
				showProfile(n.Profile), Address{view.Place, label}.SetCommand(), showProfile(view.Profile))
		}
	}
	return ""
}

// DefaultProfile is what users call the profile "".
const DefaultProfile = "default"

func showProfile(profile string) string { return cmp.Or(profile, DefaultProfile) }

// SetCommand returns the command that gives the name a value, from its folder or one below.
func (a Address) SetCommand() string {
	if a.Profile == "" {
		return "pentect set " + a.Name
	}
	return "pentect set --profile " + a.Profile + " " + a.Name
}

// Location is where a value belongs that is stored under a name.
type Location struct {
	Address
	// Declared is set if a manifest has the name.
	Declared bool
	// Keeps is set if the name's value lives in the encrypted store: it is there already, or a manifest says so.
	Keeps bool
}

// Locate returns where Put would bind each name.
func (s *Store) Locate(view View, refs []bindings.Ref) []Location {
	s.lock()
	defer s.mu.Unlock()
	locations := make([]Location, len(refs))
	for i, ref := range refs {
		locations[i] = s.locate(view, ref.Label())
	}
	return locations
}

// locate returns the address that the name has from the working folder outwards, or else a new one.
func (s *Store) locate(view View, label string) Location {
	for _, dir := range view.Starts() {
		d, declared := view.declaration(dir, label)
		n := s.nearest(view.from(dir), label, d)
		switch {
		case declared && (n == nil || n.Dir == d.dir):
			return Location{Address: d.address(view), Declared: true, Keeps: d.IsKept()}
		case n != nil && n.Dir != "":
			return Location{Address: n.Address, Declared: declared, Keeps: s.at(tierKept, n.Address) != nil}
		}
	}
	return Location{Address: Address{view.home(), label}}
}

// OtherProject returns a folder outside the view's project that has names in a shared session, or "".
func (s *Store) OtherProject(view View) (dir string) {
	s.lock()
	defer s.mu.Unlock()
	for n := range s.allNames {
		if view.Shared && n.inUse() && n.tier == tierSession && !Within(n.Dir, view.Root) && !Within(view.Root, n.Dir) {
			dir = max(dir, n.Dir)
		}
	}
	return dir
}
