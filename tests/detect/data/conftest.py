import numpy as np
import pandas as pd
import pytest

WSN_DS_HEADER = (
    " id, Time, Is_CH, who CH, Dist_To_CH, ADV_S, ADV_R, JOIN_S, JOIN_R, SCH_S, SCH_R,Rank, DATA_S,"
    " DATA_R, Data_Sent_To_BS, dist_CH_To_BS, send_code ,Expaned Energy,Attack type"
)


@pytest.fixture
def wsn_ds():
    """Made-up rows under WSN-DS's header: 3 runs of 4 rounds of 20 nodes, 4 of them heads."""
    random = np.random.default_rng(0)
    run, round_, node = np.indices((3, 4, 20)).reshape(3, -1)
    frame = pd.DataFrame(random.integers(0, 50, (240, 19)), columns=WSN_DS_HEADER.split(","))
    frame[" id"] = 100_000 + (round_ + 1) * 1000 + node
    frame[" Time"] = 50 * (round_ + 1)
    frame[" Is_CH"] = (node < 4).astype(int)
    frame["Expaned Energy"] = random.random(240).round(5)
    attacks = np.array(["Blackhole", "Grayhole", "TDMA"])
    frame["Attack type"] = np.where((node < 4) & (node != 3 - run), attacks[run], "Normal")
    return frame


@pytest.fixture
def own():
    random = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "Packet Rate": random.normal(50, 9, 60).round(2),
            "Bytes": random.integers(10, 900, 60),
            "Radio": random.choice(["ble", "lora", "zigbee"], 60),
            "Label": ["normal", "jam", "normal", "sybil"] * 15,
        }
    )


@pytest.fixture
def save(tmp_path):
    """Write a frame, text or bytes, and give the path."""

    def write(content, name="data.csv", **options):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        if isinstance(content, str | bytes):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        elif name.endswith(".parquet"):
            content.to_parquet(path, **options)
        else:
            content.to_csv(path, **({"index": False} | options))
        return path

    return write
