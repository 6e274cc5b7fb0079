"""The datasets that the reader knows by their columns. Each is a declaration and nothing more."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

NORMAL = "Normal"
ATTACK = "Attack"


def words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


@dataclass(frozen=True)
class Format:
    """A column that is no identifier, label or leak is a feature."""

    name: str
    title: str
    source: str = ""  # where it is obtained
    terms: str = ""
    citation: str = ""
    checksums: Mapping[str, str] = field(default_factory=dict)  # file name -> "algorithm:digest"
    columns: tuple[str, ...] = ()  # standard names, in the publisher's order
    optional: tuple[str, ...] = ()  # columns that only some of the publisher's files have
    aliases: Mapping[str, str] = field(default_factory=dict)  # another name -> the standard one
    identifiers: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()  # the first that a file has is its label
    leaks: Mapping[str, str] = field(default_factory=dict)  # column -> why it is no feature
    text: tuple[str, ...] = ()  # the features that hold categories
    observable: tuple[str, ...] | None = None  # the features that others can see
    classes: Mapping[str, str] = field(default_factory=dict)  # class -> pattern of its labels
    merges: bool = False  # whether a class gathers several of the publisher's labels

    @property
    def features(self) -> tuple[str, ...]:
        other = {*self.identifiers, *self.labels, *self.leaks}
        return tuple(name for name in self.columns + self.optional if name not in other)


# A pattern in `classes` must match the whole of a label's letters and digits, in lower case.
WSN_DS = Format(
    name="wsn-ds",
    title="WSN-DS",
    source="https://www.kaggle.com/datasets/bassamkasasbeh1/wsnds",
    terms="No right to redistribute is stated.",
    citation="Almomani, Al-Kasasbeh and Al-Akhras, Journal of Sensors, 2016. "
    "doi:10.1155/2016/4731953",
    checksums={
        "WSN-DS.csv": "sha256:c65d05b983a85753bd62b6f76c5739fc52fe0c14cbb7644255cee4742f5ff7c9"
    },
    columns=words("""
        id time is_ch who_ch dist_to_ch adv_s adv_r join_s join_r sch_s sch_r rank data_s data_r
        data_sent_to_bs dist_ch_to_bs send_code expended_energy attack_type"""),
    aliases=dict.fromkeys(words("expaned_energy consumed_energy"), "expended_energy"),
    identifiers=words("id time who_ch"),
    labels=("attack_type",),
    observable=words("""
        is_ch dist_to_ch adv_s join_s sch_s rank data_s data_sent_to_bs dist_ch_to_bs send_code"""),
    classes={
        NORMAL: "normal",
        "Blackhole": "blackhole",
        "Grayhole": "gr[ae]yhole",
        "Flooding": "flooding",
        "TDMA": "tdma|scheduling",
    },
)

BY_PLACE = dict.fromkeys(
    words("""
        dist_to_ch dist_ch_to_bs max_dist_to_ch mean_dist_to_ch rssi adv_r expended_energy
        energy_left hops"""),
    "tells where a node stands, and the attackers stand in the same places in every run",
)
BY_NUMBER = {"rank": "follows a node's number, and the same numbers attack in every run"}


def leaks_of_site(site: int) -> dict[str, str]:
    """Holding out an attacker is of no use if others stand as far from the base as it does."""
    return (BY_PLACE if site else {}) | (BY_NUMBER if site > 0 else {})


RECORDS_VERSION = 2
GROUND_TRUTH = "is ground truth, which no detector could know"
RECORDS_TRUTH = words("compromised effective victim faulty readings_sent readings_delivered delay")
RECORDS_SEEN = words(
    "max_dist_to_ch mean_dist_to_ch adv_power readings_forwarded relay_s hops airtime"
)
RECORDS_TOLD = words("rssi energy_left relay_r noise")
# What an observer that is not ideal adds: its own features, and the exact value of the others.
OBSERVED_SEEN = words("""
    packets_arrived readings_arrived reported witnesses watched forwarded disagreement answered
    unanswered twin_db replay_db split_db noise_db""")
OBSERVED_TOLD = words("readings_claimed noise_floor")
OBSERVED_TRUTH = tuple(
    f"true_{name}" for name in ("node", "head", *WSN_DS.features, *RECORDS_SEEN, *RECORDS_TOLD)
)
# What readings with values add.
SENSED = words("reading reading_spread reading_gap reading_step reading_shift")
SENSED_TRUTH = words("""
    field_value in_event readings_spoilt true_reading true_reading_spread true_reading_gap""")
# For copies that have lost the roles that records.parquet stores.
RECORDS = Format(
    name="records",
    title="wsnlab records",
    source="wsnlab simulate",
    terms="Yours.",
    columns=("run", "round", "node", "label", *WSN_DS.features),
    optional=(
        *words("network site time head x y"),
        *(RECORDS_TOLD + RECORDS_SEEN + RECORDS_TRUTH),
        *(OBSERVED_SEEN + OBSERVED_TOLD + OBSERVED_TRUTH + SENSED + SENSED_TRUTH),
    ),
    identifiers=words("network site run round node time head x y"),
    labels=("label",),
    leaks=dict.fromkeys(RECORDS_TRUTH + OBSERVED_TRUTH + SENSED_TRUTH, GROUND_TRUTH),
    observable=(WSN_DS.observable or ()) + RECORDS_SEEN + OBSERVED_SEEN + SENSED,
    classes=WSN_DS.classes,
)

NSL_KDD = Format(
    name="nsl-kdd",
    title="NSL-KDD",
    source="https://github.com/defcom17/NSL_KDD (a mirror)",
    terms="May be redistributed with the citation.",
    citation="Tavallaee, Bagheri, Lu and Ghorbani, CISDA, 2009.",
    checksums={
        "KDDTrain+.txt": "sha256:1b86d2f957b33082081bba410fe129b475efebcc13c9014c3f447c8271aadf95",
        "KDDTest+.txt": "sha256:fa46b0935342616aa83b7c2578db355b6a7aaabbc492248172c7a1e8b7ab8f84",
        "KDDTrain+_20Percent.txt": "sha256:"
        "7ea86479faab5ca2190b7f18b4982fb058ce5bf2b46e0e1017d0d9ef90f9c16e",
    },
    columns=words("""
        duration protocol_type service flag src_bytes dst_bytes land wrong_fragment urgent hot
        num_failed_logins logged_in num_compromised root_shell su_attempted num_root
        num_file_creations num_shells num_access_files num_outbound_cmds is_host_login
        is_guest_login count srv_count serror_rate srv_serror_rate rerror_rate srv_rerror_rate
        same_srv_rate diff_srv_rate srv_diff_host_rate dst_host_count dst_host_srv_count
        dst_host_same_srv_rate dst_host_diff_srv_rate dst_host_same_src_port_rate
        dst_host_srv_diff_host_rate dst_host_serror_rate dst_host_srv_serror_rate
        dst_host_rerror_rate dst_host_srv_rerror_rate class difficulty"""),
    aliases=dict.fromkeys(words("level difficulty_level last_flag"), "difficulty"),
    labels=("class",),
    leaks={"difficulty": "leaks the label: it counts the classifiers that got this row right"},
    text=words("protocol_type service flag"),
    classes={
        NORMAL: "normal",
        "DoS": "dos|apache2|back|land|mailbomb|neptune|pod|processtable|smurf|teardrop|udpstorm",
        "Probe": "probe|ipsweep|mscan|nmap|portsweep|saint|satan",
        "R2L": "r2l|ftpwrite|guesspasswd|imap|multihop|named|phf|sendmail|snmpgetattack|snmpguess"
        "|spy|warezclient|warezmaster|worm|xlock|xsnoop",
        "U2R": "u2r|bufferoverflow|httptunnel|loadmodule|perl|ps|rootkit|sqlattack|xterm",
        ATTACK: "anomaly|attack",
    },
    merges=True,
)

CICIDS = Format(
    name="cicids2017",
    title="CICIDS2017",
    source="https://www.unb.ca/cic/datasets/ids-2017.html (MachineLearningCSV.zip)",
    terms="May be redistributed with the citation.",
    citation="Sharafaldin, Lashkari and Ghorbani, ICISSP, 2018.",
    checksums={"MachineLearningCSV.zip": "md5:4f83860afbf29cac8163854095bf6cf7"},
    columns=words("""
        destination_port flow_duration total_fwd_packets total_backward_packets
        total_length_of_fwd_packets total_length_of_bwd_packets fwd_packet_length_max
        fwd_packet_length_min fwd_packet_length_mean fwd_packet_length_std bwd_packet_length_max
        bwd_packet_length_min bwd_packet_length_mean bwd_packet_length_std flow_bytes_s
        flow_packets_s flow_iat_mean flow_iat_std flow_iat_max flow_iat_min fwd_iat_total
        fwd_iat_mean fwd_iat_std fwd_iat_max fwd_iat_min bwd_iat_total bwd_iat_mean bwd_iat_std
        bwd_iat_max bwd_iat_min fwd_psh_flags bwd_psh_flags fwd_urg_flags bwd_urg_flags
        fwd_header_length bwd_header_length fwd_packets_s bwd_packets_s min_packet_length
        max_packet_length packet_length_mean packet_length_std packet_length_variance
        fin_flag_count syn_flag_count rst_flag_count psh_flag_count ack_flag_count urg_flag_count
        cwe_flag_count ece_flag_count down_up_ratio average_packet_size avg_fwd_segment_size
        avg_bwd_segment_size fwd_header_length_1 fwd_avg_bytes_bulk fwd_avg_packets_bulk
        fwd_avg_bulk_rate bwd_avg_bytes_bulk bwd_avg_packets_bulk bwd_avg_bulk_rate
        subflow_fwd_packets subflow_fwd_bytes subflow_bwd_packets subflow_bwd_bytes
        init_win_bytes_forward init_win_bytes_backward act_data_pkt_fwd min_seg_size_forward
        active_mean active_std active_max active_min idle_mean idle_std idle_max idle_min label"""),
    optional=words("flow_id source_ip source_port destination_ip protocol timestamp"),
    identifiers=words("flow_id source_ip source_port destination_ip destination_port timestamp"),
    labels=("label",),
    leaks={"fwd_header_length_1": "repeats fwd_header_length"},
    # The seven classes of the GSWO paper. An attempt that carried no payload counts as normal.
    classes={
        NORMAL: "benign|normal|.*attempted",
        "Bot": "bot|botnet",
        "Brute Force": "ftppatator|sshpatator|bruteforce",
        "DoS/DDoS": "d?dos.*|heartbleed",
        "Infiltration": "infiltration",
        "PortScan": "portscan|infiltrationportscan",
        "Web Attack": "webattack.*",
    },
    merges=True,
)

CICIDS_CORRECTED = replace(
    CICIDS,
    name="cicids2017-corrected",
    title="CICIDS2017, corrected",
    source="https://intrusion-detection.distrinet-research.be/CNS2022/",
    terms="Cite both the original and the correction.",
    citation=f"{CICIDS.citation} Corrected by Liu, Engelen and others, 2022.",
    checksums={},
    columns=words("""
        id flow_id src_ip src_port dst_ip dst_port protocol timestamp flow_duration
        total_fwd_packet total_bwd_packets total_length_of_fwd_packet total_length_of_bwd_packet
        fwd_packet_length_max fwd_packet_length_min fwd_packet_length_mean fwd_packet_length_std
        bwd_packet_length_max bwd_packet_length_min bwd_packet_length_mean bwd_packet_length_std
        flow_bytes_s flow_packets_s flow_iat_mean flow_iat_std flow_iat_max flow_iat_min
        fwd_iat_total fwd_iat_mean fwd_iat_std fwd_iat_max fwd_iat_min bwd_iat_total bwd_iat_mean
        bwd_iat_std bwd_iat_max bwd_iat_min fwd_psh_flags bwd_psh_flags fwd_urg_flags
        bwd_urg_flags fwd_rst_flags bwd_rst_flags fwd_header_length bwd_header_length
        fwd_packets_s bwd_packets_s packet_length_min packet_length_max packet_length_mean
        packet_length_std packet_length_variance fin_flag_count syn_flag_count rst_flag_count
        psh_flag_count ack_flag_count urg_flag_count cwr_flag_count ece_flag_count down_up_ratio
        average_packet_size fwd_segment_size_avg bwd_segment_size_avg fwd_bytes_bulk_avg
        fwd_packet_bulk_avg fwd_bulk_rate_avg bwd_bytes_bulk_avg bwd_packet_bulk_avg
        bwd_bulk_rate_avg subflow_fwd_packets subflow_fwd_bytes subflow_bwd_packets
        subflow_bwd_bytes fwd_init_win_bytes bwd_init_win_bytes fwd_act_data_pkts fwd_seg_size_min
        active_mean active_std active_max active_min idle_mean idle_std idle_max idle_min
        icmp_code icmp_type total_tcp_flow_time label attempted_category"""),
    optional=(),
    identifiers=words("id flow_id src_ip src_port dst_ip dst_port timestamp"),
    leaks={"attempted_category": "leaks the label: it says why an attack failed"},
)

BOT_IOT = Format(
    name="bot-iot",
    title="Bot-IoT",
    source="https://research.unsw.edu.au/projects/bot-iot-dataset",
    terms="Free for academic research.",
    citation="Koroniotis, Moustafa, Sitnikova and Turnbull, "
    "Future Generation Computer Systems, 2019.",
    columns=words("""
        pkseqid proto saddr sport daddr dport seq stddev n_in_conn_p_srcip min state_number mean
        n_in_conn_p_dstip drate srate max attack category subcategory"""),
    # `columns` are the "10 best". The raw files and the 5% set have some of these too.
    optional=words("""
        stime ltime smac dmac soui doui sco dco flgs state pkts bytes dur sum spkts dpkts sbytes
        dbytes rate flgs_number proto_number tnbpsrcip tnbpdstip tnp_psrcip tnp_pdstip tnp_perproto
        tnp_per_dport ar_p_proto_p_srcip ar_p_proto_p_dstip ar_p_proto_p_sport ar_p_proto_p_dport
        pkts_p_state_p_protocol_p_destip pkts_p_state_p_protocol_p_srcip"""),
    identifiers=words("""
        pkseqid saddr sport daddr dport seq stime ltime smac dmac soui doui sco dco"""),
    labels=words("category attack subcategory"),
    text=words("proto flgs state"),
    classes={name: name.lower() for name in (NORMAL, "DDoS", "DoS", "Reconnaissance", "Theft")},
)

WSN_BFSF = Format(
    name="wsn-bfsf",
    title="WSN-BFSF",
    source="https://www.kaggle.com/datasets/celilokur/wsnbfsfdataset",
    terms="See the Kaggle page.",
    citation="Dener, Okur, Al and Orman, IEEE Internet of Things Journal, 2023. "
    "doi:10.1109/JIOT.2023.3292209",
    columns=words("""
        event time s_node node_id rest_energy trace_level mac_type_pckt source_ip_port des_ip_port
        packet_size ttl hop_count broadcast_id dest_node_num dest_seq_num src_node_id src_seq_num
        class"""),
    optional=("behaviour",),
    aliases={"type": "class", "behavior": "behaviour"},
    identifiers=words("""
        time s_node node_id source_ip_port des_ip_port broadcast_id dest_node_num src_node_id"""),
    labels=("class",),
    leaks={"behaviour": "leaks the label: it says whether there is an attack"},
    classes={name: name.lower() for name in (NORMAL, "Blackhole", "Flooding", "Forwarding")},
)

FORMATS = {
    known.name: known
    for known in (WSN_DS, RECORDS, NSL_KDD, CICIDS, CICIDS_CORRECTED, BOT_IOT, WSN_BFSF)
}
OWN_TABLE = Format(name="table", title="a table of your own")
