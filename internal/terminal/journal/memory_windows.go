package journal

import (
	"errors"
	"os"
)

// Windows has no keeper to share memory with.

func createMemory() (*os.File, error) { return nil, errors.ErrUnsupported }

func mapMemory(*os.File) ([]byte, error) { return nil, errors.ErrUnsupported }

func unmapMemory([]byte) {}
