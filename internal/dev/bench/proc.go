package main

import (
	"fmt"
	"os"
	"strings"
	"time"
)

const needsProc = "needs Linux's /proc"

// procField returns the value of a "name: value" line in a file of /proc.
func procField(file, name string) (value string, found bool) {
	text, _ := os.ReadFile("/proc/" + file)
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value), true
		}
	}
	return "", false
}

func procSize(file, name string) (bytes float64, found bool) {
	value, _ := procField(file, name)
	_, err := fmt.Sscanf(value, "%f kB", &bytes)
	return bytes * 1024, err == nil
}

// The sizes of a process that /proc gives.
const (
	resident     = "VmRSS"
	peakResident = "VmHWM"
)

func (s *scene) memory(pid int, size string) float64 {
	bytes, found := procSize(fmt.Sprintf("%d/status", pid), size)
	if !found {
		s.Skip(needsProc)
	}
	return bytes
}

// cpu returns the processor time that a process has used.
func (s *scene) cpu(pid int) time.Duration {
	const tick = 10 * time.Millisecond
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		s.Skip(needsProc)
	}
	afterName := strings.Fields(string(text[strings.LastIndexByte(string(text), ')'):]))
	var user, system time.Duration
	_, err = fmt.Sscan(afterName[12]+" "+afterName[13], &user, &system)
	s.must(err)
	return (user + system) * tick
}
