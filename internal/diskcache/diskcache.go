// Package diskcache keeps bytes between runs, in a folder that processes may share.
//
// An entry is a file that is named by its key, starts with a checksum, and is
// put in place whole. A cache only saves time, so nothing here fails: an entry
// that is damaged is missing, and one that cannot be written is dropped.
package diskcache

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// Variable names the folder of all caches, or with "off" turns them off.
const Variable = "WAVELIFT_CACHE"

// suffix marks the files that a cache may remove.
const suffix = ".entry"

// Key names an entry.
type Key [sha256.Size]byte

// KeyOf returns the key for all that shaped an entry.
func KeyOf(parts ...[]byte) Key {
	h := sha256.New()
	for _, part := range parts {
		h.Write(binary.LittleEndian.AppendUint64(nil, uint64(len(part))))
		h.Write(part)
	}
	return Key(h.Sum(nil))
}

// Cache is a folder of entries. The nil Cache keeps nothing. It is safe for
// concurrent use, and any number may have the same folder.
type Cache struct {
	folder string
	limit  int64

	lock sync.Mutex
	room int64 // that may be written before the folder is measured again
}

// Open returns the cache with a name, which holds about limit bytes at most.
func Open(name string, limit int64) *Cache {
	root := os.Getenv(Variable)
	if root == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return nil
		}
		root = filepath.Join(user, "wavelift")
	}
	if root == "off" {
		return nil
	}
	return &Cache{folder: filepath.Join(root, name), limit: limit}
}

func (c *Cache) path(k Key) string { return filepath.Join(c.folder, hex.EncodeToString(k[:])+suffix) }

// Get returns an entry, or nil.
func (c *Cache) Get(k Key) []byte {
	if c == nil {
		return nil
	}
	path := c.path(k)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > c.limit {
		return nil
	}
	file, err := os.ReadFile(path)
	if err != nil || len(file) < len(k) {
		return nil
	}
	if sum := KeyOf(k[:], file[len(k):]); !bytes.Equal(sum[:], file[:len(k)]) {
		return nil
	}
	_ = os.Chtimes(path, time.Time{}, time.Now())
	return file[len(k):]
}

// Put replaces an entry.
func (c *Cache) Put(k Key, data []byte) {
	if c == nil || int64(len(data)) > c.limit/4 || os.MkdirAll(c.folder, 0o700) != nil {
		return
	}
	sum := KeyOf(k[:], data)
	contents := slices.Concat(sum[:], data)
	c.lock.Lock()
	if c.room < int64(len(contents)) {
		c.trim()
	}
	c.room -= int64(len(contents))
	c.lock.Unlock()
	file, err := os.CreateTemp(c.folder, "part-*"+suffix)
	if err != nil {
		return
	}
	_, err = file.Write(contents)
	if file.Close() != nil || err != nil || os.Rename(file.Name(), c.path(k)) != nil {
		_ = os.Remove(file.Name())
	}
}

// trim frees a quarter of the limit, from the files that were used longest ago.
// What a dead process left half written goes in its turn.
func (c *Cache) trim() {
	entries, _ := os.ReadDir(c.folder)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasSuffix(entry.Name(), suffix) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	c.room = c.limit / 4
	total := c.room
	for _, info := range files {
		total += info.Size()
		if total > c.limit {
			_ = os.Remove(filepath.Join(c.folder, info.Name()))
		}
	}
}
