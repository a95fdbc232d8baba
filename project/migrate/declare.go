package migrate

import (
	"cmp"
	"errors"
	"slices"

	"pentect/bindings"
	"pentect/broker/detect"
	"pentect/broker/store"
	"pentect/internal/config"
	"pentect/internal/dotenv"
	"pentect/project/manifest"
)

// planProfile plans the values of one stack of files, and returns the declarations that the manifest lacks.
func (p *Plan) planProfile(f *folder, m *Manifest, place store.Place, variables []*variable) (added []manifest.Name) {
	byLabel := p.movable(variables)
	for _, v := range variables {
		label := bindings.Label(v.key)
		if byLabel[label] != v {
			continue
		}
		name, declared := m.file.Name(place.Profile, label)
		if !declared && p.inherits(place, v) {
			if v.final.passesOn() {
				p.note(v.final.source.path, "gets "+v.key+" from a folder above")
			}
			continue
		}
		wanted := p.declaration(v)
		wanted.Profile = place.Profile
		wanted.Optional = wanted.Optional || v.shared == nil && p.isPersonal(f, v)
		if !declared {
			wanted.Description = p.judge.description(f, v.key)
		}
		// A profile's own key gets a line even if it could be inherited, so that a teammate sees the profile.
		isOwn := v.final.source.profile != ""
		if !declared || name.Profile != place.Profile && (isOwn || !givesSame(name, wanted)) {
			name, added = wanted, append(added, wanted)
		}
		if m.own != nil {
			if own, _ := m.own.Name(place.Profile, label); own.Overridden {
				name = own
			}
		}
		p.planValue(store.Address{Place: place, Name: label}, v, name, f.record[place.Profile][v.key])
	}
	if place.Profile == "" {
		return append(added, p.exampleNames(f, m, byLabel)...)
	}
	// What only .env.local has, the profile's programs never got.
	for _, name := range m.Added {
		inherited, _ := m.file.Name(place.Profile, name.Label)
		if name.Profile == "" && inherited.Profile == "" && !name.Optional && byLabel[name.Label] == nil && len(variables) > 0 {
			added = append(added, manifest.Name{Key: name.Key, Label: name.Label, Profile: place.Profile, Optional: true})
		}
	}
	return added
}

// movable returns the variables that a manifest can have.
func (p *Plan) movable(variables []*variable) map[string]*variable {
	byLabel := map[string]*variable{}
	for _, v := range variables {
		label := bindings.Label(v.key)
		err := cmp.Or(manifest.CheckKey(v.key), v.final.err)
		if other := byLabel[label]; other != nil {
			err = errors.New("it would have the same name as " + other.key)
		}
		if placed, ok := errors.AsType[*dotenv.SyntaxError](err); ok {
			err = placed.Cause
		}
		if err != nil {
			p.leave(v, err.Error())
			continue
		}
		byLabel[label] = v
	}
	return byLabel
}

func (p *Plan) leave(v *variable, reason string) {
	p.obstruct(v.final.source.path, v.final.Line, "has "+v.key+", which is not moved: "+reason)
}

// declaration returns how the manifest would say what the shared files do. A local file has no part in it.
func (p *Plan) declaration(v *variable) manifest.Name {
	name := manifest.Name{Key: v.key, Label: bindings.Label(v.key)}
	a := v.shared
	switch {
	case a == nil:
	case a.reference() != "":
		name.From = a.reference()
	case a.built:
		if template := templateOf(a, v.inView); template != nil && p.judge.mayCommit(v.key, template, v.inView) {
			isSecret := func(label string) bool { return !p.judge.isSetting(v.inView[label].key, v.inView[label].final.value) }
			name.Value = template
			name.Setting = !slices.ContainsFunc(template.Names(), isSecret) && p.judge.isSetting(v.key, a.value)
		}
	// API_URL=todo in .env stands for a secret if .env.local has one there.
	case p.judge.isSetting(v.key, a.value) && (v.final == a || detect.Classify(v.key, v.final.value) == detect.Plain):
		name.Value, name.Setting = manifest.Template{{Text: string(a.value)}}, true
	case len(v.final.value) == 0:
		name.Optional = true // a teammate can do without it too
	}
	return name
}

// isPersonal reports whether a teammate can do without a key that only a local file has. An example file says so by
// leaving it out. Without one, all of a project's secrets may well be in .env.local.
func (p *Plan) isPersonal(f *folder, v *variable) bool {
	hasExample := false
	for _, s := range f.sources {
		if s.example && s.hasKey(v.key) {
			return false
		}
		hasExample = hasExample || s.example
	}
	return hasExample || p.judge.isSetting(v.key, v.final.value)
}

func givesSame(a, b manifest.Name) bool {
	return a.Variable() == b.Variable() && a.From == b.From && a.Command == nil && slices.Equal(a.Value, b.Value)
}

// planValue sees to it that the user gets v's final value from its declaration, or else by an override.
func (p *Plan) planValue(address store.Address, v *variable, name manifest.Name, last taken) {
	reference := v.final.reference()
	isDeclared := reference != "" && name.From == reference || reference == "" && name.Value != nil && gives(name.Value, v.final, v.inView)
	isLocal := v.final.source.local && !name.Overridden
	switch {
	case name.Variable() != v.key || name.File != "":
		p.leave(v, "the manifest passes that name in another way")
		return
	case isDeclared:
	case reference == "" && v.final.waitsForReference():
		p.leave(v, "it is built from a 1Password reference in a way that a manifest cannot say")
		return
	case reference == "" && name.IsKept():
	case isLocal:
		p.Overrides = append(p.Overrides, config.Override{Folder: address.Dir, Profile: address.Profile, Name: address.Name, From: reference})
	case name.Overridden:
		p.leave(v, "an override in your config gives that name another value")
		return
	default:
		p.leave(v, "the manifest gives that name another value; delete the line, or move it to a .local file to keep it as your own")
		return
	}
	hidden := v.hidden()
	switch {
	case !isDeclared && reference == "":
		value := Value{Address: address, Path: v.final.source.path, Frozen: v.final.built, bytes: v.final.value}
		if last.File != "" && last.Value != (bindings.ID{}) && last.yieldsTo(v.final.source) && !isPlaceholder(string(value.bytes)) {
			value.earlier, value.Edited = last.Value, last.Value != p.fingerprint(value.bytes)
		}
		if hidden != nil {
			value.overridden = hidden.value
		}
		p.Values = append(p.Values, value)
	case hidden != nil && !p.judge.isSetting(v.key, hidden.value):
		p.Values = append(p.Values, Value{Address: address, Path: hidden.source.path, Frozen: hidden.built, bytes: hidden.value})
	}
}

// exampleNames declares the keys that only an example has. Where programs have run without them, they are optional.
func (p *Plan) exampleNames(f *folder, m *Manifest, byLabel map[string]*variable) (added []manifest.Name) {
	inUse := slices.ContainsFunc(f.sources, func(s *source) bool { return !s.example })
	seen := map[string]bool{}
	for _, s := range f.sources {
		for _, a := range s.assignments {
			label := bindings.Label(a.Key)
			_, declared := m.file.Name("", label)
			if !s.example || declared || seen[label] || byLabel[label] != nil || manifest.CheckKey(a.Key) != nil {
				continue
			}
			seen[label] = true
			if !p.isDeclaredAbove(f, label) {
				added = append(added, manifest.Name{Key: a.Key, Label: label, Optional: inUse, Description: p.judge.description(f, a.Key)})
			}
		}
	}
	return added
}

// isDeclaredAbove reports whether a folder gets a name from one further out, which a declaration of its own would hide.
func (p *Plan) isDeclaredAbove(f *folder, label string) bool {
	files, _ := manifest.Find(p.client.Session(), f.dir) // a broken one stops the plan elsewhere
	for _, m := range p.Manifests {
		if store.Within(f.dir, m.file.Dir()) {
			files = append(files, m.file)
		}
	}
	_, _, declared := manifest.Nearest(files, "", label)
	return declared
}
