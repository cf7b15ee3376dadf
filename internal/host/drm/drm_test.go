package drm

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFindDriverTakesOnlyRADV(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	write("renamed.so", "\x00RADV_DEBUG\x00")
	write("other.so", "\x00LP_DEBUG\x00")
	for library, taken := range map[string]bool{"libvulkan_radeon.so": true, "./renamed.so": true, "libvulkan_lvp.so": false, "./other.so": false} {
		_, err := FindDriver(write("icd.json", fmt.Sprintf(`{"ICD": {"library_path": %q}}`, library)))
		if taken && err != nil || !taken && !strings.Contains(fmt.Sprint(err), "is not RADV's manifest") {
			t.Errorf("%s: %v", library, err)
		}
	}
}
