"""With this folder on PYTHONPATH, the service gains the job kind `probe`, which misbehaves on request."""

from pathlib import Path

import app.routes
import workers.tasks

workers.tasks.__path__.append(str(Path(__file__).with_name("tasks")))
app.routes.__path__.append(str(Path(__file__).with_name("routes")))
app.routes.ROUTERS.append("probe")
