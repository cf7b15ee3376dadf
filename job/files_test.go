package job

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
)

// folders makes job, work, which is the working directory, and private.
func folders(t *testing.T) (root string, write func(name, text string), link func(name, target string)) {
	root = t.TempDir()
	write = func(name, text string) {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	link = func(name, target string) {
		os.Remove(filepath.Join(root, name))
		if err := os.Symlink(target, filepath.Join(root, name)); err != nil {
			t.Skip(err)
		}
	}
	for _, name := range []string{"job/a.bin", "job/sub/a.bin", "job-2/a.bin", "work/a.bin", "private/a.bin"} {
		write(name, "1234")
	}
	t.Chdir(filepath.Join(root, "work"))
	return root, write, link
}

func TestAJobReadsOnlyItsFolders(t *testing.T) {
	root, write, link := folders(t)
	private := filepath.Join(root, "private")
	link("job/out.bin", "../private/a.bin")
	link("job/out", private)
	link("job/dangling.bin", "../private/absent.bin")
	link("job/in.bin", filepath.Join(root, "job", "a.bin"))
	link("job/work.bin", "../work/a.bin")
	link("work/alias", "../job")
	for _, use := range []string{
		"memory = [{ name = 'b', file = 'NAME' }]", "memory = [{ name = 'b', size = 0x100000, file = 'NAME' }]",
		regionA + "[[step]]\nwrite = 0x1000\nfile = 'NAME'", expectA + "file = 'NAME'",
		"[[step]]\nkernel = 'k'\nobject = 'NAME'\n" + shape,
	} {
		load := func(name string, allow ...string) error {
			write("job/job.toml", header+strings.Replace(use, "NAME", name, 1))
			_, err := Load("../job", allow...)
			if err != nil && strings.Contains(err.Error(), "code object") { // so it was read
				return nil
			}
			return err
		}
		for _, name := range []string{"../private/a.bin", `..\private\a.bin`, filepath.Join(private, "a.bin"), "out.bin", "out/a.bin", "../job-2/a.bin"} {
			if err := load(name); !errors.Is(err, ErrOutside) {
				t.Errorf("%s with %s: %v", use, name, err)
			}
			if err := load(name, private, "../job-2"); err != nil {
				t.Errorf("%s with %s allowed: %v", use, name, err)
			}
		}
		for _, name := range []string{"../private/absent.bin", "out/absent/a.bin", "dangling.bin"} {
			if err := load(name); !errors.Is(err, ErrOutside) {
				t.Errorf("%s shows that %s is not there: %v", use, name, err)
			}
		}
		for _, name := range []string{"sub/a.bin", "sub/../a.bin", "../job/a.bin", "../work/a.bin", "in.bin", "work.bin", filepath.Join(root, "job", "a.bin")} {
			if err := load(name); err != nil {
				t.Errorf("%s with %s: %v", use, name, err)
			}
		}
	}
	write("job/job.toml", header+"memory = [{ name = 'b', file = 'a.bin' }]")
	if _, err := Load("alias"); err != nil {
		t.Errorf("a job's folder may be a link: %v", err)
	}
	link("job/job.toml", "../private/a.bin")
	if _, err := Load("../job"); !errors.Is(err, ErrOutside) {
		t.Errorf("the job file is a link: %v", err)
	}
}

func TestALaterRunIsConfinedToo(t *testing.T) {
	_, write, link := folders(t)
	write("job/job.toml", header+"memory = [{ name = 'b', size = 0x100000, file = 'a.bin' }]")
	j, err := Load("../job")
	if err != nil {
		t.Fatal(err)
	}
	link("job/a.bin", "../private/a.bin")
	if _, err := j.Run(t.Context(), wavelift.Options{Backend: wavelift.CPU}); !errors.Is(err, ErrOutside) {
		t.Errorf("got %v", err)
	}
}
