from conformance.language import Feature, Language


class Node(Language):
    adapter = "node"
    file = "tour.js"
    features = frozenset(
        {
            Feature.FUNCTION_BREAKPOINTS,
            Feature.RETURNED,
            Feature.CALLS,
            Feature.STUCK_CALLS,
            Feature.MODULES,
            Feature.ATTACH_PID,
            Feature.ATTACH_STUB,
            Feature.DETACH_LAUNCHED,
        }
    )
    crash_type = "SyntaxError"
    crash_ending = ("exit_code", 1)

    def command(self, source):
        return ["node", "--inspect-port=0", source]  # Any free port, as other tests may run at the same time.

    def stub_command(self, source, port):
        return ["node", f"--inspect=127.0.0.1:{port}", source]
