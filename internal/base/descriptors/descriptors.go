// Package descriptors looks after this process's open files as a whole: those that it
// inherited, and how many more it may open. It knows nothing of what they are for.
package descriptors
