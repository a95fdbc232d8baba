package store

import (
	"fmt"
	"slices"
	"strings"

	"pentect/bindings"
	"pentect/broker/detect"
	"pentect/broker/identity"
	"pentect/internal/fill"
	"pentect/internal/home"
)

// Manifest is what one pentect.toml declares for one profile. The broker keeps none: a client sends them with each
// request, so an edit counts at once.
type Manifest struct {
	Dir string
	// Profiles are those that it mentions.
	Profiles []string `json:",omitempty"`
	// Names are in order.
	Names []Declaration `json:",omitempty"`
}

// Find returns a name's declaration, or nil.
func (m Manifest) Find(label string) *Declaration {
	at, found := slices.BinarySearchFunc(m.Names, label, func(d Declaration, label string) int { return strings.Compare(d.Name, label) })
	if !found {
		return nil
	}
	return &m.Names[at]
}

// Declaration says where a name's value comes from. With no Source and no Template, that is the encrypted store.
type Declaration struct {
	Name string
	// Source is a reference or a command, as it is shown. A value that was fetched from another one does not count.
	Source string `json:",omitempty"`
	// Revision changes with what Source has, where that can be told without asking it. It is never shown.
	Revision string `json:",omitempty"`
	// Template is the value itself, in pieces.
	Template []Piece `json:",omitempty"`
	// Setting says that the value is no secret, unless one goes into it.
	Setting bool `json:",omitempty"`
	// Pin has the hosts that the user has trusted the manifest with.
	Pin *bindings.Pin `json:",omitempty"`
	// Problem says why Source may not be asked, and Refusal why no command may get the value. Hint goes with either.
	Problem string `json:",omitempty"`
	Refusal string `json:",omitempty"`
	Hint    string `json:",omitempty"`
}

// Piece is literal text, or a name whose value goes in its place.
type Piece struct {
	Text string `json:",omitempty"`
	Name string `json:",omitempty"`
}

// IsKept reports whether the value lives in the encrypted store.
func (d *Declaration) IsKept() bool { return d.Source == "" && d.Template == nil }

// declaration is a Declaration in its manifest's folder.
type declaration struct {
	*Declaration
	dir string
}

func (d declaration) address(view View) Address { return Address{Place{d.dir, view.Profile}, d.Name} }

// declaration returns the nearest at or above dir.
func (v View) declaration(dir, label string) (nearest declaration, ok bool) {
	for _, m := range v.Manifests {
		if d := m.Find(label); d != nil && Within(dir, m.Dir) && len(m.Dir) > len(nearest.dir) {
			nearest = declaration{d, m.Dir}
		}
	}
	return nearest, nearest.Declaration != nil
}

// CheckHint ends the hint for a declared name that has no value.
const CheckHint = ", and `pentect check` lists all that is missing"

// resolveDeclared is resolve for a declared name. own is what the user has stored for it, or nil.
func (s *Store) resolveDeclared(view View, d declaration, own *name) (*name, Entry) {
	address := d.address(view)
	entry := Entry{Name: d.Name, Place: address.Place, State: Pending, Source: SourceManifest, Secrecy: detect.Secret}
	switch {
	case d.Refusal != "":
		entry.Problem, entry.Hint = d.Refusal, d.Hint
	case own != nil:
		entry = own.describe()
		if own.Dir == d.dir && !d.IsKept() && !d.Setting {
			entry.Warning = fmt.Sprintf("%s has the value from %s, not the manifest's; `pentect forget %[1]s` ends that", d.Name, own.source)
		}
		if own.tier == tierKept && d.Setting && (len(d.Template) != 1 || s.valueOf([]byte(d.Template[0].Text)) != own.value) {
			entry.Warning = fmt.Sprintf("%s has your kept value, not the manifest's; `pentect forget --kept %[1]s` ends that, "+
				"and an override in your config ends this warning", d.Name)
		}
		return own, entry
	case !s.knowsProfile(view):
		entry.NoProfile = true
		entry.Problem, entry.Hint = view.missProfile()
	case d.Problem != "":
		entry.Problem, entry.Hint = d.Problem, d.Hint
	case d.IsKept():
		entry.State = Missing
		entry.Hint = "`" + address.SetCommand() + "` stores one" + CheckHint
		if old := s.stranded(view, address); old != nil {
			// It has no want, or a new value would be generated in the place of the old.
			entry.Stranded = true
			entry.Hint = fmt.Sprintf("%s is kept for %s; if that has moved here, `pentect store copy %[2]q %q` brings its values, and else `%s` stores one",
				d.Name, view.show(old.Dir), view.show(d.dir), address.SetCommand())
			break
		}
		entry.Wants = []Want{{Kind: WantKept, Address: address}}
	case d.Source != "":
		want := Want{Kind: WantFetched, Address: address, Source: d.Source, Revision: d.Revision}
		if n := s.fetched(want); n != nil {
			return n, n.describe()
		}
		entry.Source, entry.Wants = d.Source, []Want{want}
	default:
		return s.resolveTemplate(view, d, entry)
	}
	return nil, entry
}

// knowsProfile is false for a profile that no manifest mentions and that has no value. A misspelt one would get the
// default's settings.
func (s *Store) knowsProfile(view View) bool {
	mentions := func(m Manifest) bool { return slices.Contains(m.Profiles, view.Profile) }
	if view.Profile == "" || slices.ContainsFunc(view.Manifests, mentions) {
		return true
	}
	for n := range s.allNames {
		if n.Profile == view.Profile && n.inUse() && n.tier != tierDerived {
			return true
		}
	}
	return false
}

func (v View) missProfile() (problem, hint string) {
	known := []string{DefaultProfile}
	for _, m := range v.Manifests {
		known = append(known, m.Profiles...)
	}
	slices.Sort(known)
	return "this project has no profile " + v.Profile + "; it has " + strings.Join(slices.Compact(known), ", "),
		fmt.Sprintf("add [profiles.%s.secrets] to %s, or store a value with `pentect set --profile %[1]s NAME`", v.Profile, home.ManifestName)
}

// stranded returns the kept name of a folder with no manifest, which may have moved to that of address. The old folder
// often stays after a rename in git, for the ignored files in it.
func (s *Store) stranded(view View, address Address) *name {
	for _, n := range s.names[address.Name] {
		if n.tier != tierKept || n.state != Live || n.Profile != address.Profile || !Within(n.Dir, view.Root) {
			continue
		}
		if !hasManifest(n.Dir) {
			return n
		}
	}
	return nil
}

// resolveTemplate returns the value that a template gives now. Its names are looked up from its manifest's folder.
func (s *Store) resolveTemplate(view View, d declaration, entry Entry) (*name, Entry) {
	address := d.address(view)
	if slices.Contains(view.building, address) {
		entry.Problem, entry.Hint = "it is built from itself", "mend its value in the manifest"
		return nil, entry
	}
	view.building = append(view.building, address)
	var inputs []*name
	complete := true
	for _, piece := range d.Template {
		if piece.Name == "" {
			continue
		}
		n, input := s.resolve(view.from(d.dir), piece.Name)
		inputs = append(inputs, n)
		entry.Wants = append(entry.Wants, input.Wants...)
		if input.State != Live && complete {
			complete = false
			entry.blame(input)
		}
	}
	if !complete {
		return nil, entry
	}
	origin := fmt.Sprintf("%q %t", d.Template, d.Setting)
	n := s.at(tierDerived, address)
	if n != nil && n.state == Live && n.origin == origin && slices.Equal(n.inputs, inputs) {
		return n, n.describe()
	}
	n, err := s.build(view.Key, d, addition{address: address, tier: tierDerived, named: true, origin: origin, inputs: inputs})
	if err != nil {
		entry.Problem, entry.Hint = err.Error(), "mend its value in the manifest"
		return nil, entry
	}
	return n, n.describe()
}

// build binds a template's value, with each input escaped for its place in a URL.
func (s *Store) build(key identity.Key, d declaration, a addition) (*name, error) {
	var text []byte
	var holes []fill.Hole
	secret := false
	for _, piece := range d.Template {
		text = append(text, piece.Text...)
		if piece.Name == "" {
			continue
		}
		input := a.inputs[len(holes)]
		plain, err := s.vault.Open(input.value.sealed)
		if err != nil {
			return nil, err
		}
		defer Wipe(plain)
		start := len(text)
		text = append(text, "${"+bindings.Prefix+piece.Name+"}"...)
		holes = append(holes, fill.Hole{Start: start, End: len(text), Value: plain[0]})
		secret = secret || input.value.secrecyAs(input.setting) != detect.Plain
	}
	value, err := fill.URL(text, holes)
	if err != nil {
		return nil, err
	}
	a.Item = Item{Name: d.Name, Value: value, Source: SourceManifest}
	defer clear(a.Value)
	if len(a.Value) > MaxValueSize {
		return nil, errTooLarge
	}
	if secret || !d.Setting {
		a.secrecy = s.secrecyOf(a.Item, false)
	}
	_, err = s.add(key, []addition{a})
	return s.at(tierDerived, a.address), err
}

// endOutdatedTemplates ends each value that was built from one that has ended, so that its handle gives no old password.
func (s *Store) endOutdatedTemplates() {
	for again := true; again; {
		again = false
		s.built = slices.DeleteFunc(s.built, func(n *name) bool {
			ended := slices.IndexFunc(n.inputs, func(input *name) bool { return input.state != Live })
			if ended >= 0 && n.state == Live {
				s.release(n, n.inputs[ended].state)
				again = true
			}
			return n.state != Live
		})
	}
}
