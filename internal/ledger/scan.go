package ledger

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/paste"
)

// A Cache remembers what inspecting some bytes gave. Files are still read and
// hashed every time, and trust is still applied, so it cannot hide a change.
// The zero Cache is ready, and safe for concurrent use.
type Cache struct {
	mu      sync.RWMutex
	reports map[[sha256.Size]byte]*kernel.Report
}

// maxCached bounds the memory of a server that is shown folder after folder.
const maxCached = 250_000

func (c *Cache) inspect(data []byte) kernel.Report {
	if c == nil {
		return kernel.Inspect(data)
	}
	sum := sha256.Sum256(data)
	c.mu.RLock()
	known := c.reports[sum]
	c.mu.RUnlock()
	if known != nil {
		return *known
	}
	report := kernel.Inspect(data)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.reports == nil || len(c.reports) >= maxCached {
		c.reports = map[[sha256.Size]byte]*kernel.Report{}
	}
	c.reports[sum] = &report
	return report
}

// scan verifies the files of dirs. If wanted is not nil, it leaves out those whose content that refuses.
func (l Ledger) scan(dirs []string, mayBeAbsent bool, wanted func([]byte) bool) []Row {
	var rows []Row
	for _, dir := range dirs {
		files, err := os.ReadDir(dir)
		if err != nil && (!mayBeAbsent || !errors.Is(err, fs.ErrNotExist)) {
			row := newRow([]string{dir}, dir, 0)
			row.Failure = &kernel.Failure{Name: "dir", Code: DirUnreadable, Detail: err.Error()}
			rows = append(rows, row)
		}
		rows = slices.Grow(rows, len(files))
		in := []string{dir}
		for _, file := range files {
			if IsJSON(file.Name()) {
				rows = append(rows, newRow(in, file.Name(), file.Type()))
			}
		}
	}
	return l.verify(rows, wanted)
}

func newRow(dirs []string, name string, mode fs.FileMode) Row {
	row := Row{File: name, Dirs: dirs}
	row.Signer.Status = kernel.Unsigned
	if !mode.IsRegular() {
		row.Failure = &kernel.Failure{Name: "file", Code: NotRegular, Detail: "it is a link, a folder or a device, not a regular file"}
	}
	return row
}

// verify fills in, on all processors, the rows that have not failed already.
func (l Ledger) verify(rows []Row, wanted func([]byte) bool) []Row {
	var next atomic.Int64
	var workers sync.WaitGroup
	trust := l.Judge()
	for range min(runtime.GOMAXPROCS(0), len(rows)) {
		workers.Go(func() {
			var buffer bytes.Buffer
			for i := next.Add(1) - 1; i < int64(len(rows)); i = next.Add(1) - 1 {
				row := &rows[i]
				if row.Failure == nil {
					row.Failure = readInto(&buffer, row.Dirs[0]+string(os.PathSeparator)+row.File)
				}
				if row.Failure == nil && (wanted == nil || wanted(buffer.Bytes())) {
					row.Report = trust.Judge(l.Cache.inspect(buffer.Bytes()))
				}
			}
		})
	}
	workers.Wait()
	return slices.DeleteFunc(rows, func(r Row) bool { return r.Failure == nil && !r.OK() })
}

// readInto reads one byte past the limit at most, which is enough for the kernel to refuse it.
func readInto(buffer *bytes.Buffer, path string) *kernel.Failure {
	buffer.Reset()
	// Setting up an os.File costs more than reading a small file does.
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err == nil {
		defer syscall.Close(fd)
	}
	for n := 1; err == nil && n > 0 && buffer.Len() <= paste.MaxBytes; {
		buffer.Grow(16 << 10)
		space := buffer.AvailableBuffer()
		if n, err = syscall.Read(fd, space[:min(cap(space), paste.MaxBytes+1-buffer.Len())]); err == nil {
			buffer.Write(space[:n])
		} else if errors.Is(err, syscall.EINTR) {
			n, err = 1, nil
		}
	}
	if err != nil {
		return &kernel.Failure{Name: "file", Code: Unreadable, Detail: path + ": " + err.Error()}
	}
	return nil
}
