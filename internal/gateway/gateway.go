// Package gateway is the loopback proxy between an AI client and its provider. Requests leave with
// handles in place of secrets, and responses get values back only where a local tool needs them.
package gateway
