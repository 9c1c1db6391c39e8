"""The yardstick of load.py: a FastAPI route that reads one row and does nothing else."""

import sys

import uvicorn
from fastapi import FastAPI
from sqlalchemy import create_engine, text

url, port = sys.argv[1].replace("postgresql:", "postgresql+psycopg:"), int(sys.argv[2])
engine = create_engine(url, isolation_level="AUTOCOMMIT", pool_size=8, max_overflow=8)
query = text("SELECT id, state, progress FROM jobs WHERE id = :id")
app = FastAPI()


@app.get("/v1/jobs/{id}")
def read(id: str):
    with engine.connect() as connection:
        return dict(connection.execute(query, {"id": id}).mappings().one())


uvicorn.run(app, port=port, access_log=False)
