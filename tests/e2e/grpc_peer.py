"""gRPC's own library at both ends: `serve CERTIFICATE KEY`, or `call TARGET [CA]`."""

import queue
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc


def tell(request, context):
    key = dict(context.invocation_metadata()).get("authorization", "none")
    context.set_trailing_metadata([("key-seen", key)])
    return b"%d bytes, %s" % (len(request), key.encode())


def chat(requests, context):
    for request in requests:
        yield request.upper()


def fail(request, context):
    context.abort(grpc.StatusCode.NOT_FOUND, "no such thing")


def serve(certificate, key):
    server = grpc.server(ThreadPoolExecutor(8), [grpc.method_handlers_generic_handler("pkg.Svc", {
        "Tell": grpc.unary_unary_rpc_method_handler(tell),
        "Chat": grpc.stream_stream_rpc_method_handler(chat),
        "Fail": grpc.unary_unary_rpc_method_handler(fail)})])
    pair = Path(key).read_bytes(), Path(certificate).read_bytes()
    print(server.add_secure_port("127.0.0.1:0", grpc.ssl_server_credentials([pair])),
          server.add_insecure_port("127.0.0.1:0"), flush=True)
    server.start()
    sys.stdin.read()


def call(target, ca=None):
    channel = (grpc.secure_channel(target, grpc.ssl_channel_credentials(Path(ca).read_bytes()))
               if ca else grpc.insecure_channel(target))
    answer, outcome = channel.unary_unary("/pkg.Svc/Tell").with_call(b"x" * 3000000)
    print(answer.decode(), "|", dict(outcome.trailing_metadata())["key-seen"])
    said = queue.Queue()
    heard = channel.stream_stream("/pkg.Svc/Chat")(iter(said.get, None))
    for word in b"each", b"in", b"turn":
        said.put(word)
        print(next(heard).decode())
    said.put(None)
    assert not list(heard)
    for method in "Fail", "Drop":
        try:
            channel.unary_unary(f"/pkg.Svc/{method}")(b"")
        except grpc.RpcError as error:
            print(error.code().name, error.details().splitlines()[0])


if __name__ == "__main__":
    {"serve": serve, "call": call}[sys.argv[1]](*sys.argv[2:])
