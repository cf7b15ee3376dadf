package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/datafile"
	"github.com/wavelift/wavelift/internal/frontend/codeobject"
	"github.com/wavelift/wavelift/internal/hostmem"
	"github.com/wavelift/wavelift/isa"
	"github.com/wavelift/wavelift/shader"
)

func init() { commands = append(commands, translateCommand) }

type translateFlags struct {
	folder, kernel, host, float, pixel string
	group                              []uint
	target                             targetFlags
	options                            shader.Options
	stage                              string
	registers                          []string
}

func translateCommand() *cobra.Command {
	var f translateFlags
	cmd := &cobra.Command{
		Use:   "translate FILE -o DIR",
		Short: "Write kernels or a raw program as SPIR-V, with no device",
		Long: `Write each kernel of FILE as DIR/NAME.spv, and what to bind to it as
DIR/NAME.json. A name that does not suit a file is shortened, and the JSON has
it in full. If any kernel cannot be translated, nothing is written.

FILE is a code object, a clang offload bundle, a HIP program or library, or a
shader with the PS5's header, which gives its stage and registers. With --stage
it is a raw program: bytes, hexadecimal words or assembly (.s).
A module is exact on the host that it was made for: by default a recent NVIDIA
GPU. docs/translate.md says how to run one.`,
		Example: `  wavelift translate examples/mandelbrot/mandelbrot.hsaco -o out
  wavelift devices --json > host.json
  wavelift translate kernels.hsaco -o out --kernel saxpy --group 256 --host host.json
  wavelift translate blur.bin -o out --stage compute --group 8,8 -r COMPUTE_PGM_RSRC1=0x2c0003 -r COMPUTE_PGM_RSRC2.USER_SGPR=4`,
		Args: oneArgument("a code object or a raw program"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.parse(); err != nil {
				return usageError(cmd, err)
			}
			hostmem.PutOffCollecting()
			tasks, err := f.tasks(args[0])
			if err != nil {
				return err
			}
			if err := f.write(cmd.Context(), args[0], tasks); err != nil {
				return err
			}
			out := bufio.NewWriter(cmd.OutOrStdout())
			for _, t := range tasks {
				fmt.Fprintf(out, "%s.spv  %s\n", filepath.Join(f.folder, t.stem), t.summary)
			}
			return out.Flush()
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.folder, "output", "o", "", "the folder to write in")
	flags.StringVar(&f.kernel, "kernel", "", "only this kernel, by its symbol or its demangled name")
	flags.UintSliceVar(&f.group, "group", nil, "the workgroup, as X[,Y[,Z]] (default: the one required, or the largest row allowed)")
	flags.Lookup("group").DefValue = ""
	flags.Uint32Var(&f.options.LDS, "lds", 0, "bytes of dynamic LDS")
	flags.StringVar(&f.host, "host", "", "a file with the output of \"devices --json\", whose first usable device is the host, or with one probe")
	flags.StringVar(&f.float, "float", "exact", "exact, or host to take the host's denormals and fma")
	flags.Uint32Var(&f.options.Spans, "spans", 32, "entries in the table of mappings")
	flags.Uint64Var(&f.options.Address, "address", shader.DefaultAddress, "where the code lies in guest memory")
	flags.Lookup("address").DefValue = fmt.Sprintf("%#x", uint64(shader.DefaultAddress))
	flags.StringVar(&f.target.gpu, "gpu", "", "the guest of a raw program, or which code objects of a bundle: gfx1030 (the default), gfx1013 or ps5")
	flags.StringVar(&f.stage, "stage", "", "FILE is a raw program of this stage: compute, vertex, primitive (NGG) or pixel")
	flags.StringSliceVarP(&f.registers, "register", "r", nil, "a raw program's register, as `NAME=VALUE` or NAME.FIELD=VALUE; may be repeated")
	flags.IntVar(&f.target.wave, "wave", 0, "a raw program's lanes: 32 or 64 (default: what its registers say)")
	flags.StringVar(&f.pixel, "pixel", "", "for a primitive shader with the PS5's header: the `FILE` of the pixel shader that it feeds")
	completeChoices(cmd, "stage", string(shader.Compute), string(shader.Vertex), string(shader.Primitive), string(shader.Pixel))
	return cmd
}

// parse turns the flags into options.
func (f *translateFlags) parse() (err error) {
	switch {
	case f.folder == "":
		return errors.New("translate needs -o DIR")
	case f.stage != "" && f.kernel != "":
		return errors.New("a raw program has no --kernel")
	case f.float != "exact" && f.float != "host":
		return fmt.Errorf("--float %s is not exact or host", f.float)
	case len(f.group) > 3 || slices.ContainsFunc(f.group, func(n uint) bool { return n == 0 || n > 1024 }):
		return fmt.Errorf("--group %v is not one to three numbers from 1 to 1024", f.group)
	}
	f.options.HostFloat = f.float == "host"
	for axis := 0; f.group != nil && axis < 3; axis++ {
		f.options.Group[axis] = uint32(append(f.group, 1, 1)[axis])
	}
	f.options.Host = shader.DefaultHost()
	if f.host != "" {
		if f.options.Host, err = readHost(f.host); err != nil {
			return fmt.Errorf("--host %w", err)
		}
	}
	return nil
}

func readHost(path string) (*wavelift.Probe, error) {
	raw, err := datafile.File{Path: path}.ReadRaw(1 << 20)
	if err != nil {
		return nil, err
	}
	var file struct {
		Devices []wavelift.Device `json:"devices"`
		wavelift.Probe
	}
	if err := json.Unmarshal([]byte(datafile.DecodeText(raw)), &file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, device := range file.Devices {
		if device.Probe != nil {
			return device.Probe, nil
		}
	}
	if file.Subgroup == 0 {
		return nil, fmt.Errorf("%s: it describes no usable device", path)
	}
	return &file.Probe, nil
}

// task is one module to make.
type task struct {
	stem      string // of its files' names
	translate func(shader.Options) (*shader.Module, error)
	image     func(address uint64) (file string, data []byte) // data only the first time
	summary   string
	err       error
}

func (f *translateFlags) tasks(path string) ([]*task, error) {
	target, err := f.target.target()
	if err != nil {
		return nil, err
	}
	a, data, err := readAGC(path, target.Chip)
	switch {
	case err == nil:
		return f.agcTask(path, a, target.Chip)
	case !errors.Is(err, shader.ErrNoHeader):
		return nil, err
	case f.pixel != "":
		return nil, fmt.Errorf("--pixel: %w", err)
	case f.stage != "":
		return f.rawTask(path, target.Chip)
	case f.registers != nil || f.target.wave != 0:
		return nil, errors.New("--register and --wave are for a raw program, which needs --stage")
	}
	objects, err := readObjects(path, data, target.Chip)
	if err != nil {
		return nil, err
	}
	tasks, err := f.kernelTasks(objects)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return tasks, nil
}

// readObjects returns a code object, or those that a bundle has for a chip. data has
// the file's contents, if they have been read already.
func readObjects(path string, data []byte, chip isa.Chip) ([][]byte, error) {
	objects, err := codeobject.UnbundleFile(path, chip)
	if objects == nil && err == nil {
		if !codeobject.Recognise(data) {
			if data, err = datafile.Read(path, chip, 1<<31); err != nil {
				return nil, err
			}
		}
		if objects, err = codeobject.Unbundle(bytes.NewReader(data), int64(len(data)), chip); objects == nil && err == nil {
			objects = [][]byte{data}
			if !codeobject.Recognise(data) {
				err = errors.New("it is not a code object; a raw program needs --stage")
			}
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return objects, nil
}

func (f *translateFlags) kernelTasks(objects [][]byte) (tasks []*task, err error) {
	only := ""
	if f.kernel != "" {
		kernel, object, err := codeobject.FindKernel(objects, f.kernel)
		if err != nil {
			return nil, err
		}
		objects, only = [][]byte{object}, kernel.Name
	}
	names := fileNames{}
	for _, data := range objects {
		object, err := shader.Load(data)
		if err != nil {
			return nil, err
		}
		imageFile, given := names.stem("code")+".bin", new(atomic.Bool)
		image := func(address uint64) (string, []byte) {
			if given.Swap(true) {
				return imageFile, nil
			}
			return imageFile, object.Image(address)
		}
		for _, kernel := range object.Kernels() {
			if only == "" || only == kernel {
				translate := func(o shader.Options) (*shader.Module, error) { return object.Translate(kernel, o) }
				tasks = append(tasks, &task{stem: names.stem(kernel), translate: translate, image: image})
			}
		}
	}
	if len(tasks) == 0 {
		return nil, errors.New("it has no kernel")
	}
	return tasks, nil
}
