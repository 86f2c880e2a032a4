import annotate.models.fields
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('annotate', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Endpoint',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.TextField(unique=True)),
                ('base_url', models.TextField()),
                ('api_key', models.TextField(default='')),
                ('capabilities', models.JSONField(default=dict, encoder=annotate.models.fields.ReadableJSON)),
                ('concurrency', models.PositiveIntegerField(default=8)),
                ('requests_per_minute', models.PositiveIntegerField(null=True)),
                ('timeout_seconds', models.PositiveIntegerField(default=120)),
                ('input_price', models.FloatField(null=True)),
                ('output_price', models.FloatField(null=True)),
                ('spending_cap', models.FloatField(null=True)),
                ('spent', models.FloatField(default=0)),
                ('automatic', models.BooleanField(default=False)),
                ('next_request_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='Judge',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.batch')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='judges', to='annotate.project')),
                ('name', models.TextField()),
                ('criterion', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='judges', to='annotate.criterion')),
                ('removed', models.BooleanField(default=False)),
                ('tuning_since', models.DateTimeField(null=True)),
            ],
            options={
                'ordering': ['id'],
                'constraints': [models.UniqueConstraint(fields=('project', 'name'), name='one_judge_per_name')],
            },
        ),
        migrations.CreateModel(
            name='Sighting',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.batch')),
                ('answer', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.answer')),
                ('rater', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.rater')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('answer', 'rater'), name='one_sighting')],
            },
        ),
        migrations.CreateModel(
            name='Snapshot',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='snapshots', to='annotate.project')),
                ('name', models.TextField()),
                ('report', models.JSONField(encoder=annotate.models.fields.ReadableJSON)),
                ('created', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='JudgeVersion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.batch')),
                ('judge', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='versions', to='judges.judge')),
                ('number', models.PositiveIntegerField()),
                ('parent', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='judges.judgeversion')),
                ('evaluator', models.TextField()),
                ('endpoint', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='judges.endpoint')),
                ('model', models.TextField(default='')),
                ('prompt', models.TextField(default='')),
                ('guidelines', models.TextField(default='')),
                ('rubric_version', models.PositiveIntegerField(default=1)),
                ('examples', models.JSONField(default=list, encoder=annotate.models.fields.ReadableJSON)),
                ('settings', models.JSONField(default=dict, encoder=annotate.models.fields.ReadableJSON)),
                ('fitted', models.JSONField(default=dict, encoder=annotate.models.fields.ReadableJSON)),
                ('tuned', models.BooleanField(default=False)),
                ('tuned_on', models.JSONField(default=list)),
                ('note', models.TextField(default='')),
                ('created', models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                'ordering': ['number'],
                'constraints': [models.UniqueConstraint(fields=('judge', 'number'), name='one_version_per_number')],
            },
        ),
        migrations.CreateModel(
            name='Cause',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.batch')),
                ('judge', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='causes', to='judges.judge')),
                ('answer', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='causes', to='annotate.answer')),
                ('rater', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.rater')),
                ('kind', models.TextField(choices=[('judge-wrong', 'The judge is wrong'), ('label-wrong', 'The label is wrong'), ('reference-wrong', 'The reference is wrong'), ('guideline-unclear', 'The guideline is unclear')])),
                ('note', models.TextField(default='')),
                ('time', models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('judge', 'answer'), name='one_cause')],
            },
        ),
        migrations.CreateModel(
            name='Memo',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('version', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='judges.judgeversion')),
                ('digest', models.TextField()),
                ('value', models.JSONField(encoder=annotate.models.fields.ReadableJSON)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('version', 'digest'), name='one_memo')],
            },
        ),
        migrations.CreateModel(
            name='SealedLook',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.batch')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='sealed_looks', to='annotate.project')),
                ('judge', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='sealed_looks', to='judges.judge')),
                ('version', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='sealed_tests', to='judges.judgeversion')),
                ('answer', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.answer')),
                ('result', models.JSONField(default=dict, encoder=annotate.models.fields.ReadableJSON)),
                ('time', models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('judge', 'answer'), name='one_look_per_answer')],
            },
        ),
        migrations.CreateModel(
            name='Run',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='runs', to='annotate.project')),
                ('kind', models.TextField(choices=[('judge', 'Judge'), ('collect', 'Collect'), ('tune', 'Tune')], default='judge')),
                ('version', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='runs', to='judges.judgeversion')),
                ('system', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='runs', to='annotate.system')),
                ('endpoint', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='runs', to='judges.endpoint')),
                ('options', models.JSONField(default=dict, encoder=annotate.models.fields.ReadableJSON)),
                ('state', models.TextField(choices=[('running', 'Running'), ('paused', 'Paused'), ('cancelled', 'Cancelled'), ('finished', 'Finished')], default='running')),
                ('cause', models.TextField(default='')),
                ('concurrency', models.PositiveIntegerField(null=True)),
                ('spending_cap', models.FloatField(null=True)),
                ('spent', models.FloatField(null=True)),
                ('dearest', models.FloatField(null=True)),
                ('bookmark', models.JSONField(null=True)),
                ('borrows_key', models.BooleanField(default=False)),
                ('heartbeat', models.DateTimeField(default=django.utils.timezone.now)),
                ('total', models.BigIntegerField(default=0)),
                ('done', models.BigIntegerField(default=0)),
                ('failed', models.BigIntegerField(default=0)),
                ('created', models.DateTimeField(default=django.utils.timezone.now)),
                ('finished', models.DateTimeField(null=True)),
            ],
            options={
                'indexes': [models.Index(condition=models.Q(('finished__isnull', True)), fields=['state'], name='unfinished_runs')],
            },
        ),
        migrations.CreateModel(
            name='Verdict',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.batch')),
                ('version', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='verdicts', to='judges.judgeversion')),
                ('answer', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='verdicts', to='annotate.answer')),
                ('repeat', models.PositiveIntegerField(default=0)),
                ('status', models.TextField(choices=[('pending', 'Pending'), ('scored', 'Scored'), ('not_applicable', 'Not Applicable'), ('failed', 'Failed'), ('stale', 'Stale')], default='pending')),
                ('value', models.TextField(default='')),
                ('score', models.FloatField(null=True)),
                ('confidence', models.FloatField(null=True)),
                ('input_tokens', models.BigIntegerField(null=True)),
                ('output_tokens', models.BigIntegerField(null=True)),
                ('cost', models.FloatField(null=True)),
                ('latency_ms', models.FloatField(null=True)),
                ('reported_model', models.TextField(default='')),
                ('inputs_hash', models.TextField(default='')),
                ('run', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='verdicts', to='judges.run')),
                ('lease_holder', models.TextField(default='')),
                ('lease_until', models.DateTimeField(null=True)),
                ('reason', models.TextField(default='')),
                ('detail', models.JSONField(default=dict, encoder=annotate.models.fields.ReadableJSON)),
                ('raw', models.TextField(default='')),
            ],
            options={
                'indexes': [models.Index(condition=models.Q(('status', 'pending')), fields=['run', 'id'], name='pending_verdicts'), models.Index(condition=models.Q(('lease_until__isnull', False)), fields=['run', 'lease_until'], name='leased_verdicts'), models.Index(condition=models.Q(('status', 'failed')), fields=['version', 'id'], name='failed_verdicts'), models.Index(fields=['version', 'batch', 'repeat', 'status'], name='verdict_counts')],
                'constraints': [models.UniqueConstraint(fields=('version', 'answer', 'repeat'), name='one_verdict')],
            },
        ),
        migrations.CreateModel(
            name='Attempt',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('system', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='attempts', to='annotate.system')),
                ('question', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.question')),
                ('status', models.TextField(choices=[('pending', 'Pending'), ('answered', 'Answered'), ('failed', 'Failed')], default='pending')),
                ('reason', models.TextField(default='')),
                ('run', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='attempts', to='judges.run')),
                ('lease_holder', models.TextField(default='')),
                ('lease_until', models.DateTimeField(null=True)),
            ],
            options={
                'indexes': [models.Index(condition=models.Q(('status', 'pending')), fields=['run', 'id'], name='pending_attempts'), models.Index(condition=models.Q(('lease_until__isnull', False)), fields=['run', 'lease_until'], name='leased_attempts')],
                'constraints': [models.UniqueConstraint(fields=('system', 'question'), name='one_attempt')],
            },
        ),
        migrations.AddField(
            model_name='judge',
            name='current',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='judges.judgeversion'),
        ),
    ]
