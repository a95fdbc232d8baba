package plugin

import (
	"fmt"
	"path/filepath"
	"sync"

	"pentect/broker/detect"
	"pentect/broker/mask"
	"pentect/internal/fault"
	"pentect/internal/filestamp"
)

// Registry keeps the approved plugins compiled. With none approved, an operation costs it one stat.
type Registry struct {
	mu sync.Mutex
	// stamps are those of the files that plugins and err were made from. It is nil until then.
	stamps  map[string]filestamp.Stamp
	plugins []loaded
	err     error
}

type loaded struct {
	Approval
	module *module
	err    error
}

// Begin starts one operation's use of the plugins that are approved in the state folder.
func (r *Registry) Begin(stateDir string) *Run {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.current() {
		r.load(stateDir)
	}
	run := &Run{err: r.err}
	for _, p := range r.plugins {
		a := &active{loaded: p, run: run}
		if run.plugins = append(run.plugins, a); p.err != nil {
			a.fail(p.err)
		}
	}
	return run
}

func (r *Registry) current() bool {
	for path, stamp := range r.stamps {
		if filestamp.Of(path) != stamp {
			return false
		}
	}
	return r.stamps != nil
}

func (r *Registry) load(stateDir string) {
	stamps, settled := map[string]filestamp.Stamp{}, true
	note := func(path string) {
		stamps[path] = filestamp.Of(path)
		settled = settled && stamps[path].Settled()
	}
	note(approvalsPath(stateDir))
	approvals, err := Approvals(stateDir)
	r.stamps, r.plugins, r.err = nil, nil, err
	for _, approval := range approvals {
		note(filepath.Join(approval.Dir, ManifestName))
		p := loaded{Approval: approval}
		folder, err := approval.Read()
		if p.err = err; err == nil {
			note(folder.modulePath())
			p.module, p.err = folder.compile()
		}
		r.plugins, settled = append(r.plugins, p), settled && p.err == nil
	}
	if settled && err == nil {
		r.stamps = stamps
	}
}

// Run is one operation's use of the plugins. Its finders run on one goroutine, and any other may ask for their failures.
// A nil Run has none.
type Run struct {
	plugins []*active

	mu       sync.Mutex
	err      error
	warnings []string
}

// active is a plugin within a Run. Its module starts when it is first needed.
type active struct {
	loaded
	run      *Run
	instance *instance
	failed   bool
}

// Wrap returns a finder that adds the plugins' findings to those of builtin.
func (r *Run) Wrap(builtin mask.Finder) mask.Finder {
	if len(r.plugins) == 0 {
		return builtin
	}
	u := &union{members: []member{{Finder: builtin}}}
	for _, a := range r.plugins {
		if !a.failed {
			u.members = append(u.members, member{Finder: &lineFinder{triggers: a.module.Triggers, inspect: a.inspect}})
		}
	}
	return u
}

// Err returns the failure of a plugin that is not optional. Nothing that was masked since may be used.
func (r *Run) Err() error {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}

// TakeWarnings returns the failures of optional plugins since the last call.
func (r *Run) TakeWarnings() (warnings []string) {
	if r != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		warnings, r.warnings = r.warnings, nil
	}
	return warnings
}

// Close ends the modules' instances.
func (r *Run) Close() {
	for i := 0; r != nil && i < len(r.plugins); i++ {
		if running := r.plugins[i].instance; running != nil {
			running.close()
		}
	}
}

func (a *active) inspect(text []byte) (found []detect.Finding) {
	if a.failed || a.run.Err() != nil {
		return nil
	}
	var err error
	if a.instance == nil {
		a.instance, err = a.module.start()
	}
	if err == nil {
		found, err = a.instance.inspect(text)
	}
	if err != nil {
		a.fail(err)
	}
	return found
}

func (a *active) fail(cause error) {
	a.failed = true
	a.run.mu.Lock()
	defer a.run.mu.Unlock()
	if a.Optional {
		a.run.warnings = append(a.run.warnings, fmt.Sprintf("the optional plugin %s is skipped: %v", a.Name, cause))
	} else if a.run.err == nil {
		a.run.err = fault.New(fmt.Sprintf("the plugin %s failed: %v", a.Name, cause),
			fmt.Sprintf("mend it and approve it again with `pentect plugins add`, or drop it with `pentect plugins remove %s`", a.Name))
	}
}
