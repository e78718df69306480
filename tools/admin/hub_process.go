package admin

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"ledger-mcp/internal/detach"
	"ledger-mcp/internal/hub"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
)

// The verbs for a hub that runs with no terminal.
var (
	// StartInBackground runs ledger-mcp with the given arguments, which start a hub, and returns once that serves.
	StartInBackground = verb.ForPerson("hub start --background", startInBackground)
	// HubStatus reports the hubs that run from this home, and asks the one that it is a member of whether it works.
	HubStatus = verb.ForPerson("hub status", hubState)
	// StopHubs ends the hubs that run from this home, if there are any.
	StopHubs = verb.ForPerson("hub stop", stopHubs)
)

// Started is the result of [StartInBackground].
type Started struct{ URL, Log string }

func startInBackground(ctx context.Context, c *verb.Call, args []string) (*Started, error) {
	log, err := openHubLog(c)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	earlier, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(context.WithoutCancel(ctx), c.Config.Program, args...)
	cmd.Stderr = log
	if c.Config.KeyText != "" {
		cmd.Env = append(os.Environ(), session.KeyTextVariable+"="+c.Config.KeyText)
	}
	detach.Command(cmd)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	if url, err := bufio.NewReader(out).ReadString('\n'); err == nil {
		return &Started{strings.TrimSpace(url), log.Name()}, nil
	}
	exit := cmd.Wait()
	said, _ := io.ReadAll(io.NewSectionReader(log, earlier, 4096))
	return nil, fault.New(hub.Unreachable, "the hub did not start (%v)", exit).WithHint("%s", strings.TrimSpace(string(said)))
}

func openHubLog(c *verb.Call) (*os.File, error) {
	home, err := c.Home()
	if err != nil {
		return nil, err
	}
	path := hub.LogFile(home)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
}

// HubState is the result of [HubStatus].
type HubState struct {
	Running []hub.Process `json:"running"`
	// Hub is set if the hub that this home is a member of has answered.
	Hub *HubBrief `json:"hub,omitzero"`
}

func hubState(ctx context.Context, c *verb.Call, _ verb.None) (*HubState, error) {
	running, err := hubProcesses(c)
	if err != nil {
		return nil, err
	}
	result := &HubState{Running: running}
	l, err := c.AnyLink()
	if fault.Is(err, session.NoHub) && len(running) > 0 { // a further host of a database need be no member
		return result, nil
	} else if err != nil {
		return nil, err
	}
	found, err := readHubStatus.Remote(ctx, c, l, verb.None{}, 0)
	if fault.Is(err, hub.Unreachable) && l.Name == hub.OwnProfile && len(running) == 0 {
		return result, fault.New(hub.Unreachable, "this home's hub is not running").WithHint("Start it with `ledger-mcp hub start --background`.")
	} else if err != nil {
		return result, err
	}
	result.Hub = &found.Brief
	result.Hub.URL = l.URL
	return result, nil
}

func hubProcesses(c *verb.Call) ([]hub.Process, error) {
	home, err := c.Home()
	if err != nil {
		return nil, err
	}
	return hub.Processes(home)
}

// Stopped is the result of [StopHubs].
type Stopped struct {
	Stopped []hub.Process `json:"stopped"`
}

func stopHubs(ctx context.Context, c *verb.Call, _ verb.None) (*Stopped, error) {
	running, err := hubProcesses(c)
	if err != nil {
		return nil, err
	}
	for _, p := range running {
		ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
		err := p.Stop(ctx)
		cancel()
		if errors.Is(err, context.DeadlineExceeded) {
			return nil, fault.New(hub.Unreachable, "the hub at %s has not stopped within 30 seconds", p.URL).WithHint("End its process, %d, yourself. No committed write is lost.", p.PID)
		} else if err != nil {
			return nil, err
		}
	}
	return &Stopped{running}, nil
}
