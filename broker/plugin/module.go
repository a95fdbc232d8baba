package plugin

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"pentect/broker/detect"
)

const (
	// MaxMemory limits each instance of a module.
	MaxMemory = 64 << 20
	// CallDeadline limits its start, and its work on one line.
	CallDeadline = 2 * time.Second

	wasmPageSize = 64 << 10
	hostModule   = "pentect"
	hostFunction = "report"
)

// module is a compiled plugin, in a runtime whose only import is pentect.report.
type module struct {
	Manifest
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
}

// Check compiles and starts the plugin, and returns why it could not be used.
func (f *Folder) Check() error {
	m, err := f.compile()
	if err != nil {
		return err
	}
	started, err := m.start()
	if err == nil {
		started.close()
	}
	return err
}

func (f *Folder) compile() (m *module, err error) {
	if err := checkTables(f.module); err != nil {
		return nil, err
	}
	ctx := context.Background()
	limits := wazero.NewRuntimeConfig().WithMemoryLimitPages(MaxMemory / wasmPageSize).WithCloseOnContextDone(true).WithDebugInfoEnabled(false)
	m = &module{Manifest: f.Manifest, runtime: wazero.NewRuntimeWithConfig(ctx, limits)}
	// A stream may go on using a module after its plugin is replaced.
	runtime.AddCleanup(m, func(r wazero.Runtime) { _ = r.Close(ctx) }, m.runtime)

	_, err = m.runtime.NewHostModuleBuilder(hostModule).NewFunctionBuilder().
		WithGoFunction(api.GoFunc(report), i32s(3), nil).Export(hostFunction).Instantiate(ctx)
	if err == nil {
		m.compiled, err = m.runtime.CompileModule(experimental.WithFunctionListenerFactory(ctx, deadlineCheck{}), f.module)
	}
	if err != nil {
		return nil, fmt.Errorf("the module is not valid: %s", firstLine(err))
	}
	return m, m.checkInterface()
}

// deadlineCheck runs at each call within a module. The runtime checks the deadline only in loops, and
// recursion without one would go on for ever, and hold up the collector and with it the whole broker.
type deadlineCheck struct{}

func (deadlineCheck) NewFunctionListener(api.FunctionDefinition) experimental.FunctionListener {
	return experimental.FunctionListenerFunc(func(ctx context.Context, _ api.Module, _ api.FunctionDefinition, _ []uint64, _ experimental.StackIterator) {
		if err := ctx.Err(); err != nil {
			panic(err) // the runtime makes it the call's error
		}
	})
}

func i32s(count int) []api.ValueType { return slices.Repeat([]api.ValueType{api.ValueTypeI32}, count) }

func (m *module) checkInterface() error {
	for _, imported := range m.compiled.ImportedFunctions() {
		if from, name, _ := imported.Import(); from != hostModule || name != hostFunction {
			return fmt.Errorf("the module imports %q, but a plugin gets only %s.%s", from+"."+name, hostModule, hostFunction)
		}
	}
	exports := func(name string, params, results int) bool {
		f := m.compiled.ExportedFunctions()[name]
		return f != nil && slices.Equal(f.ParamTypes(), i32s(params)) && slices.Equal(f.ResultTypes(), i32s(results))
	}
	if !exports("buffer", 1, 1) || !exports("scan", 2, 0) || m.compiled.ExportedMemories()["memory"] == nil {
		return errors.New("the module must export memory, buffer(i32) -> i32 and scan(i32, i32)")
	}
	return nil
}

// instance is a running module. Each operation has its own, so that none sees another's text.
type instance struct {
	*module
	running      api.Module
	buffer, scan api.Function
}

func (m *module) start() (*instance, error) {
	ctx, cancel := context.WithTimeout(context.Background(), CallDeadline)
	defer cancel()
	running, err := m.runtime.InstantiateModule(ctx, m.compiled, wazero.NewModuleConfig().WithName("").WithStartFunctions("_initialize"))
	if err != nil {
		return nil, fmt.Errorf("the module does not start: %s", firstLine(err))
	}
	return &instance{m, running, running.ExportedFunction("buffer"), running.ExportedFunction("scan")}, nil
}

// reports collects what one call of scan reports.
type reports struct {
	labels []string
	size   uint32
	found  []detect.Finding
	bad    bool
}

type reportsKey struct{}

// report is pentect.report(start, end, label).
func report(ctx context.Context, stack []uint64) {
	r, scanning := ctx.Value(reportsKey{}).(*reports)
	if !scanning {
		return
	}
	start, end, label := api.DecodeU32(stack[0]), api.DecodeU32(stack[1]), api.DecodeU32(stack[2])
	if r.bad = r.bad || start >= end || end > r.size || label >= uint32(len(r.labels)) || len(r.found) > int(r.size); !r.bad {
		r.found = append(r.found, detect.Finding{Start: int(start), End: int(end), Label: r.labels[label], Secrecy: detect.Secret})
	}
}

// inspect returns what the module finds in text. Its errors hold nothing that the module chose.
func (in *instance) inspect(text []byte) ([]detect.Finding, error) {
	r := &reports{labels: in.Labels, size: uint32(len(text))}
	ctx, cancel := context.WithTimeout(context.WithValue(context.Background(), reportsKey{}, r), CallDeadline)
	defer cancel()
	address, err := in.buffer.Call(ctx, uint64(len(text)))
	if err == nil && !in.running.Memory().Write(api.DecodeU32(address[0]), text) {
		return nil, errors.New("its buffer is outside its memory")
	}
	if err == nil {
		_, err = in.scan.Call(ctx, address[0], uint64(len(text)))
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("it took more than %s for one line", CallDeadline)
	case err != nil:
		return nil, errors.New("it trapped")
	case r.bad:
		return nil, errors.New("it reported a span that is empty, outside the text or without a label")
	}
	return r.found, nil
}

// close leaves the memory to the collector, which overwrites what it frees in the broker.
func (in *instance) close() { _ = in.running.Close(context.Background()) }

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return strings.Trim(fmt.Sprintf("%.200q", line), `"`)
}
