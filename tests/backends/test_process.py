import socket
import sys

import psutil
import pytest

from abeyance.backends.local.process import Process
from abeyance.waiting import poll

#: A stand-in server whose first thread ends while another keeps the port, as happens briefly to a killed Go program.
SERVER = """
import ctypes, socket, threading
server = socket.create_server(("127.0.0.1", 0))
print(server.getsockname()[1], flush=True)
threading.Thread(target=server.accept).start()
ctypes.CDLL(None).pthread_exit(0)
"""


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux shows such a process as a zombie")
def test_kill_returns_once_the_ports_are_free(tmp_path):
    process = Process(tmp_path)
    process.launch([sys.executable, "-c", SERVER])
    leader = psutil.Process(int(process.incarnation()))
    poll("its first thread to end", lambda: leader.status() == psutil.STATUS_ZOMBIE)
    assert process.incarnation()

    process.kill()
    socket.create_server(("127.0.0.1", int(process.log.read_text()))).close()
    assert process.incarnation() is None


def test_our_python_keeps_the_path_of_its_library(tmp_path, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", "/moved/lib")
    process = Process(tmp_path)
    process.launch([sys.executable, "-c", "import os; print(os.environ.get('LD_LIBRARY_PATH'))"])
    poll("it to end", lambda: not process.incarnation())
    assert process.log.read_text() == "/moved/lib\n"
